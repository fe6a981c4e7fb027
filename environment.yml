# GNU Radio and the tools that build against it. Python packages are listed in pyproject.toml.
name: gr-csrd
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - gnuradio-core=3.10.11
  - gnuradio-grc=3.10.11
  - gnuradio-qtgui=3.10.11
  - gnuradio-uhd=3.10.11
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - pkg-config
  # Bindings only see GNU Radio's classes if they share its pybind11 ABI.
  - pybind11=2.13
  - libboost-devel
  - libhwy=1.4
  - fftw
  # Later builds are for Qt 6, and abort beside GNU Radio's Qt 5 displays.
  - qwt=6.3.0=*_0
