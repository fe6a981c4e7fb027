function(csrd_missing what)
    message(FATAL_ERROR
        "gr-csrd needs ${what}, which was not found.\n"
        "  Debian, Ubuntu: apt install gnuradio gnuradio-dev libfftw3-dev libhwy-dev "
        "pybind11-dev python3-dev pkg-config\n"
        "  conda:          conda env create -f environment.yml\n"
        "  automatically:  ./run csrd demo\n"
        "If it is installed elsewhere, add its prefix to CMAKE_PREFIX_PATH. To read and convert "
        "datasets without GNU Radio:\n"
        "  pip install . --config-settings=wheel.cmake=false\n")
endfunction()

if(DEFINED ENV{CONDA_PREFIX})
    list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

# Python is found below. GNU Radio's own search needs NumPy, which pip's isolated builds hide.
set(ENABLE_PYTHON OFF)
find_package(Gnuradio 3.10 QUIET COMPONENTS fft)
if(NOT Gnuradio_FOUND OR NOT TARGET gnuradio::gnuradio-fft)
    if(Gnuradio_NOT_FOUND_MESSAGE)
        message(STATUS "${Gnuradio_NOT_FOUND_MESSAGE}")
    endif()
    csrd_missing("GNU Radio 3.10 with its development files")
endif()
message(STATUS "Found GNU Radio ${Gnuradio_VERSION}: ${Gnuradio_DIR}")

if(NOT Python_EXECUTABLE AND EXISTS "${CMAKE_INSTALL_PREFIX}/pyvenv.cfg")
    set(Python_EXECUTABLE "${CMAKE_INSTALL_PREFIX}/bin/python")
endif()
# The first Python on PATH is often not the one that GNU Radio was built for.
if(NOT Python_EXECUTABLE)
    file(STRINGS "${Gnuradio_CONFIG}" python_line REGEX "set\\(PYTHON_EXECUTABLE ")
    if(python_line MATCHES "PYTHON_EXECUTABLE \"?([^\")]+)")
        if(EXISTS "${CMAKE_MATCH_1}")
            set(Python_EXECUTABLE "${CMAKE_MATCH_1}")
        endif()
    endif()
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    csrd_missing("Python 3.11 or later with its headers")
endif()

# The bindings only see GNU Radio's classes if they share its pybind11 and its ABI settings.
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 CONFIG QUIET HINTS "${Gnuradio_DIR}/../../.." "${Gnuradio_DIR}/../../../.."
    NO_DEFAULT_PATH)
find_package(pybind11 CONFIG QUIET)
if(NOT pybind11_FOUND)
    csrd_missing("the pybind11 that GNU Radio was built with")
endif()
message(STATUS "Found pybind11 ${pybind11_VERSION}: ${pybind11_DIR}")
file(READ "${Gnuradio_DIR}/GrPybind.cmake" gr_pybind)
string(REGEX MATCHALL "PYBIND11_(COMPILER_TYPE|STDLIB|BUILD_ABI)=\"[^\"]*\""
    gnuradio_pybind11_abi "${gr_pybind}")
list(REMOVE_DUPLICATES gnuradio_pybind11_abi)

find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
    csrd_missing("pkg-config")
endif()
pkg_check_modules(fftw3f IMPORTED_TARGET fftw3f)
if(NOT fftw3f_FOUND)
    csrd_missing("FFTW 3 in single precision")
endif()
pkg_check_modules(hwy IMPORTED_TARGET libhwy>=1.0.3)
if(NOT hwy_FOUND)
    csrd_missing("Highway 1.0.3 or later")
endif()
