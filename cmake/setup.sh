# The set-up steps of ./run, which sources this file when one of them is stale.

packages=(gnuradio gnuradio-dev libuhd-dev libfftw3-dev libhwy-dev pybind11-dev python3-dev python3-venv g++ cmake ninja-build pkg-config)

say() {
    echo "run: $*"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >"$state/step.log" 2>&1 && return
    cat "$state/step.log"
    say "failed: $*"
    exit 1
}

create_conda_environment() {
    [[ $conda ]] || fail "CSRD_ROUTE is conda, but micromamba, mamba and conda are all missing"
    [[ $root != *[[:space:]]* ]] ||
        fail "conda's compiler cannot run from a path with spaces: move '$root'," \
            "or set CSRD_ROUTE=debian"
    say "installing GNU Radio and a compiler from conda-forge into $prefix (a few minutes, once)"
    local specs
    mapfile -t specs < <(sed -n '/^dependencies:/,$s/^ *- //p' "$root/environment.yml")
    rm -rf "$prefix"
    quietly "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "${specs[@]}"
}

create_debian_environment() {
    type -P apt-get >/dev/null ||
        fail "install micromamba, mamba or conda; without one, only Debian and Ubuntu are supported"
    if [[ -x /usr/bin/python3 ]]; then
        /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            fail "this system is older than Debian 12 and Ubuntu 24.04; install micromamba instead"
    fi
    source "$root/cmake/apt.sh"
    install_debian_packages "${packages[@]}" || fail "Debian's packages could not be installed"
    say "creating a virtual environment in $prefix"
    quietly /usr/bin/python3 -m venv --clear --system-site-packages "$prefix"
}

set_up_system() {
    rm -rf "$state"/{python.key,build.key,build}
    "create_${route}_environment"
}

set_up_python() {
    say "installing Python packages"
    python "$root/cmake/requirements.py" dask heatmap dev >"$state/requirements.txt"
    quietly python -m pip install --disable-pip-version-check -r "$state/requirements.txt"

    # The library runs from the checkout, so that edits to it need no build.
    echo "$root/python" >"$(site_packages)/gr-csrd.pth"
    if [[ $route == conda ]]; then
        # Imported first, pip's PyTorch would load the system's C++ library, which is too old.
        echo "import ctypes, sys; ctypes.CDLL(sys.prefix + '/lib/libstdc++.so.6')" \
            >>"$(site_packages)/gr-csrd.pth"
    fi
    ln -sf "$root/apps/csrd" "$prefix/bin/csrd"

    # The system's scripts name the system's Python, which cannot see this environment.
    local script
    for script in grcc gnuradio-companion pytest; do
        if [[ ! -e $prefix/bin/$script ]]; then
            printf '#!/bin/sh\nexec python /usr/bin/%s "$@"\n' "$script" >"$prefix/bin/$script"
            chmod +x "$prefix/bin/$script"
        fi
    done
}

site_packages() {
    python -c 'import sysconfig; print(sysconfig.get_path("platlib"))'
}

set_up_build() {
    say "building the GNU Radio blocks"
    local build=$state/build
    quietly cmake -S "$root" -B "$build" -G Ninja -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_PREFIX_PATH="$prefix" -DPython_EXECUTABLE="$prefix/bin/python" \
        -DCSRD_PYTHON_DIR="$(site_packages)" -DCSRD_BLOCKS_ONLY=ON \
        -DCSRD_WERROR="${CSRD_WERROR:-OFF}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" || {
        say "the build failed"
        exit 1
    }
    quietly cmake --install "$build"

    # Uninstall the files whose sources are gone.
    touch "$state/installed.txt"
    { grep -vxFf "$build/install_manifest.txt" "$state/installed.txt" || true; } |
        xargs -d '\n' rm -f --
    cp "$build/install_manifest.txt" "$state/installed.txt"
}

mkdir -p "$state"
exec 9>"$state/lock"
flock --nonblock 9 || {
    say "waiting for another ./run to finish setting up"
    flock 9
}

# Keep other Pythons, compilers and GNU Radios out of the build.
unset PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX CMAKE_PREFIX_PATH PKG_CONFIG_PATH DESTDIR
unset CC CXX CPPFLAGS CXXFLAGS LDFLAGS
export PYTHONNOUSERSITE=1 PATH=$prefix/bin:/usr/bin:/bin:$PATH
cd "$state"

for step in system python build; do
    is_current "$step" && continue
    rm -f "$step.key"
    # Taken first, so that a file edited during the build is still stale after it.
    key=$("${step}_key")
    "set_up_$step"
    # Except that Debian's Python may only just have been installed.
    [[ $step != system ]] || key=$(system_key)
    echo "$key" >"$step.key"
done
