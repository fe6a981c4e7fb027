# shellcheck shell=bash

# Installs those of the named Debian packages that are missing, through sudo unless run as root.
install_debian_packages() {
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        sudo=(sudo)
        echo "sudo is needed to install ${missing[*]}"
        sudo true || {
            echo "Have an administrator run: apt-get install ${missing[*]}"
            return 1
        }
    fi
    echo "Installing ${missing[*]} (a few minutes, once)"
    # One unreachable third-party source should not stop the installation.
    "${sudo[@]}" apt-get update -qq || true
    local log
    log=$("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes \
        --no-install-recommends -o DPkg::Lock::Timeout=600 "${missing[@]}" 2>&1) && return
    echo "$log"
    return 1
}
