// The medium that loopback devices share. The air file lists bursts, and each burst's samples are
// in a file beside it, so a slow receiver loses nothing.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <system_error>
#include <vector>

namespace loopback {

using Sample = std::complex<float>;
using Seconds = long double; // A double loses carrier phase after a long uptime.

inline Seconds wall() {
    return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

class File {
public:
    explicit File(const std::string& path, int flags = 0)
        : fd_(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0600)) {
        if (fd_ < 0) throw std::system_error(errno, std::generic_category(), path);
    }
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { close(fd_); }

    bool lock(int kind) const {
        while (flock(fd_, kind) != 0)
            if (errno != EINTR) return false;
        return true;
    }

    template <typename T>
    int64_t count() const {
        return lseek(fd_, 0, SEEK_END) / int64_t(sizeof(T));
    }

    template <typename T>
    void append(const T* items, size_t n) const {
        if (write(fd_, items, n * sizeof(T)) != ssize_t(n * sizeof(T)))
            throw std::system_error(errno, std::generic_category(), "writing to the air");
    }

    // Items past the end of the file are left as they were.
    template <typename T>
    void read(T* items, size_t n, int64_t first) const {
        if (pread(fd_, items, n * sizeof(T), first * sizeof(T)) < 0)
            throw std::system_error(errno, std::generic_category(), "reading the air");
    }

private:
    int fd_;
};

// One channel of a burst, in true time and frequency. Its sender locks the file of samples until
// the burst ends, so even a sender that is killed releases its receivers.
struct Burst {
    Seconds start;
    long double rate, frequency;
    uint64_t channel, number;

    std::string path(const std::string& air) const { return air + "." + std::to_string(number); }
};

// A Kaiser-windowed sinc, flat to 0.45 of the rate.
class Interpolator {
public:
    static constexpr int half = 24;

    Interpolator() : taps_((phases + 1) * width) {
        constexpr double beta = 7.5;
        const double peak = std::cyl_bessel_i(0.0, beta);
        for (int phase = 0; phase <= phases; ++phase)
            for (int k = 0; k < 2 * half; ++k) {
                const double x = k - (half - 1) - double(phase) / phases;
                const double sinc = x == 0 ? 1 : std::sin(M_PI * x) / (M_PI * x);
                const double shape = std::sqrt(1 - x * x / (half * half));
                float* pair = &taps_[phase * width + 2 * k];
                pair[0] = pair[1] = float(sinc * std::cyl_bessel_i(0.0, beta * shape) / peak);
            }
    }

    // Needs `half` samples on each side of the position.
    Sample operator()(const Sample* samples, double position) const {
        const auto whole = int64_t(position);
        const float* h = &taps_[int((position - whole) * phases + 0.5) * width];
        const auto* x = reinterpret_cast<const float*>(samples + whole - (half - 1));
        std::array<float, 8> sum{};
        for (int k = 0; k < width; k += 8)
            for (int lane = 0; lane < 8; ++lane) sum[lane] += h[k + lane] * x[k + lane];
        return {sum[0] + sum[2] + sum[4] + sum[6], sum[1] + sum[3] + sum[5] + sum[7]};
    }

private:
    static constexpr int phases = 2048, width = 4 * half;
    std::vector<float> taps_; // Each twice, for I and Q, so that the sum vectorises.
};

} // namespace loopback
