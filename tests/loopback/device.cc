// A UHD device with no hardware behind it. tests/radio.py lists its arguments.
#include "air.h"

#include <uhd/device.hpp>
#include <uhd/exception.hpp>
#include <uhd/property_tree.hpp>
#include <uhd/types/ranges.hpp>
#include <uhd/types/sensors.hpp>
#include <uhd/usrp/subdev_spec.hpp>
#include <uhd/utils/static.hpp>

#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

namespace loopback {
namespace {

constexpr size_t channel_count = 2, packet_size = 2000;
using Event = uhd::async_metadata_t;

template <typename Ready>
bool wait_until(double timeout, Ready ready) {
    const Seconds deadline = wall() + timeout;
    while (!ready()) {
        if (wall() >= deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

Seconds to_seconds(const uhd::time_spec_t& time) {
    return Seconds(time.get_full_secs()) + time.get_frac_secs();
}

uhd::time_spec_t to_spec(Seconds time) { return {int64_t(time), double(time - int64_t(time))}; }

struct Tuning {
    std::atomic<double> rate{1e6}, lo{1e9}, shift{0};
};

// What a device shares with its streamers, which may outlive it.
class Radio {
public:
    explicit Radio(const uhd::device_addr_t& address) : args(address), air(address["air"]) {
        std::random_device entropy;
        set_time(std::uniform_real_distribution<double>(10, 1000)(entropy));
    }

    double arg(const std::string& key, double otherwise = 0) const {
        return args.has_key(key) ? std::stod(args[key]) : otherwise;
    }
    long double factor(const std::string& key) const { return 1 + 1e-6L * arg(key); }

    void set_time(Seconds time) { origin_ = double(wall() - time / speed); }
    Seconds time_at(Seconds instant) const { return (instant - origin_) * speed; }
    Seconds instant_of(Seconds time) const { return origin_ + time / speed; }

    void post(Event::event_code_t code, const std::vector<size_t>& channels, Seconds due) {
        const std::lock_guard guard(mutex_);
        for (size_t channel = 0; channel < channels.size(); ++channel) {
            Event event{};
            event.channel = channel;
            event.has_time_spec = true;
            event.time_spec = to_spec(time_at(due));
            event.event_code = code;
            events_.emplace(due, event);
        }
    }

    bool next_event(Event& event, double timeout) {
        return wait_until(timeout, [&] {
            const std::lock_guard guard(mutex_);
            if (events_.empty() || events_.begin()->first > wall()) return false;
            event = events_.extract(events_.begin()).mapped();
            return true;
        });
    }

    const uhd::device_addr_t args;
    const std::string air;
    const long double speed = factor("clock_ppm");
    const size_t gap = size_t(arg("gap", 25));
    std::array<Tuning, channel_count> tx, rx;
    std::atomic<int64_t> bursts{0}, received{0};
    std::atomic<bool> overflowed{false};

private:
    std::atomic<double> origin_;
    std::mutex mutex_;
    std::multimap<Seconds, Event> events_;
};

std::vector<size_t> channels_of(const uhd::stream_args_t& args) {
    if (args.cpu_format != "fc32") throw uhd::value_error("the loopback device carries only fc32");
    return args.channels.empty() ? std::vector<size_t>{0} : args.channels;
}

class Transmitter : public uhd::tx_streamer {
public:
    Transmitter(std::shared_ptr<Radio> radio, const uhd::stream_args_t& args)
        : radio_(std::move(radio)), channels_(channels_of(args)), held_(channels_.size()) {}

    size_t get_num_channels() const override { return channels_.size(); }
    size_t get_max_num_samps() const override { return packet_size; }
    bool recv_async_msg(Event& event, double timeout) override {
        return radio_->next_event(event, timeout);
    }

    size_t send(const buffs_type& buffers, size_t n, const uhd::tx_metadata_t& metadata,
                double timeout) override {
        if (metadata.start_of_burst) finish();
        for (size_t sent = 0; sent < n;) {
            if (!wait_until(timeout, [&] { return has_room(); })) return sent;
            if (!open_) begin(metadata);
            const size_t piece = std::min(n - sent, 16 * packet_size);
            if (!files_.empty()) carry(buffers, sent, piece);
            sent += piece;
        }
        if (metadata.end_of_burst) finish();
        return n;
    }

private:
    bool has_room() {
        // Deeper than a real device's buffer, so that a busy host is not late for the next burst.
        constexpr size_t capacity = 1 << 20;
        for (; !queue_.empty() && queue_.front().first <= wall(); queue_.pop_front())
            queued_ -= queue_.front().second;
        return queued_ < capacity;
    }

    void begin(const uhd::tx_metadata_t& metadata) {
        open_ = true;
        const int64_t number = ++radio_->bursts;
        const double nominal = radio_->tx.at(channels_[0]).rate;
        rate_ = nominal * radio_->speed;

        // While this is locked, no receiver can pass the start without learning of the burst.
        const File air(radio_->air);
        air.lock(LOCK_EX);
        const Seconds earliest = std::max(wall(), end_);
        const Seconds time =
            metadata.has_time_spec ? to_seconds(metadata.time_spec) : radio_->time_at(earliest);
        const Seconds start = radio_->instant_of(std::round(time * nominal) / nominal);
        const bool late = metadata.has_time_spec && start < earliest - 0.5 / rate_;
        if (late || number == radio_->arg("late")) {
            radio_->post(Event::EVENT_CODE_TIME_ERROR, channels_, earliest);
            return;
        }
        end_ = start;
        starved_ = number == radio_->arg("underflow");
        for (const size_t channel : channels_) {
            const Tuning& tuning = radio_->tx.at(channel);
            const Burst burst{start, rate_,
                              (tuning.lo + tuning.shift) * radio_->factor("carrier_ppm"), channel,
                              uint64_t(air.count<Burst>())};
            files_.emplace_back(burst.path(radio_->air), O_TRUNC).lock(LOCK_EX);
            air.append(&burst, 1);
        }
    }

    void carry(const buffs_type& buffers, size_t first, size_t n) {
        const auto clips = [](Sample x) {
            return !(std::abs(x.real()) <= 1 && std::abs(x.imag()) <= 1);
        };
        for (size_t k = 0; k < channels_.size(); ++k) {
            const auto* samples = static_cast<const Sample*>(buffers[k]) + first;
            if (std::any_of(samples, samples + n, clips)) File mark(radio_->air + ".clipped");
            // A burst's middle is known only at its end; receivers wait meanwhile.
            if (starved_)
                held_[k].insert(held_[k].end(), samples, samples + n);
            else
                files_[k].append(samples, n);
        }
        end_ += n / rate_;
        queue_.emplace_back(end_, n);
        queued_ += n;
    }

    void finish() {
        open_ = false;
        if (files_.empty()) return;
        if (starved_) {
            const size_t middle = held_[0].size() / 2;
            radio_->post(Event::EVENT_CODE_UNDERFLOW, channels_, end_ - middle / rate_);
            for (size_t k = 0; k < channels_.size(); ++k) {
                held_[k].insert(held_[k].begin() + middle, radio_->gap, Sample{});
                files_[k].append(held_[k].data(), held_[k].size());
                held_[k].clear();
            }
            end_ += radio_->gap / rate_;
        }
        files_.clear();
        radio_->post(Event::EVENT_CODE_BURST_ACK, channels_, end_);
    }

    const std::shared_ptr<Radio> radio_;
    const std::vector<size_t> channels_;
    std::vector<std::vector<Sample>> held_;
    std::deque<File> files_; // Empty during a refused burst.
    std::deque<std::pair<Seconds, size_t>> queue_;
    size_t queued_ = 0;
    bool open_ = false, starved_ = false;
    long double rate_ = 1;
    Seconds end_ = 0;
};

class Receiver : public uhd::rx_streamer {
public:
    Receiver(std::shared_ptr<Radio> radio, const uhd::stream_args_t& args)
        : radio_(std::move(radio)), channels_(channels_of(args)), noise_(1 << 16) {
        // Drawing from a table is several times faster than making each Gaussian afresh.
        const double power = std::pow(10, radio_->arg("noise_db", -60) / 10);
        std::normal_distribution<float> normal;
        for (size_t k = 0; k < noise_.size(); k += 2) {
            noise_[k] = Sample{normal(random_), normal(random_)} * float(std::sqrt(power / 2));
            noise_[k + 1] = -noise_[k];
        }
    }

    size_t get_num_channels() const override { return channels_.size(); }
    size_t get_max_num_samps() const override { return packet_size; }

    void issue_stream_cmd(const uhd::stream_cmd_t& command) override {
        const std::lock_guard guard(mutex_);
        switch (command.stream_mode) {
        case uhd::stream_cmd_t::STREAM_MODE_STOP_CONTINUOUS: limit_ = 0; return;
        case uhd::stream_cmd_t::STREAM_MODE_START_CONTINUOUS: limit_ = INT64_MAX; break;
        default: limit_ = command.num_samps;
        }
        const Seconds now = radio_->time_at(wall());
        nominal_ = radio_->rx.at(channels_[0]).rate;
        rate_ = nominal_ * (radio_->speed + radio_->factor("rx_clock_ppm") - 1);
        first_ = std::round((command.stream_now ? now : to_seconds(command.time_spec)) * nominal_) /
                 nominal_;
        start_ = radio_->instant_of(first_) - radio_->arg("delay") / rate_;
        position_ = 0;
        // gr-uhd allows itself 0.1 s to start, which a busy host can miss.
        late_ = first_ < now - 1;
        if (late_) limit_ = 0;
    }

    size_t recv(const buffs_type& buffers, size_t wanted, uhd::rx_metadata_t& metadata,
                double timeout, bool) override {
        metadata.reset();
        size_t n = 0;
        const bool ready = wait_until(timeout, [&] {
            const std::lock_guard guard(mutex_);
            metadata.has_time_spec = true;
            metadata.time_spec = to_spec(first_ + position_ / nominal_);
            metadata.error_code = fault();
            if (metadata.error_code != uhd::rx_metadata_t::ERROR_CODE_NONE) return true;
            n = render(buffers, wanted);
            return n > 0;
        });
        if (!ready) metadata.error_code = uhd::rx_metadata_t::ERROR_CODE_TIMEOUT;
        return n;
    }

private:
    static constexpr int64_t margin = Interpolator::half + 1;

    int64_t until_overflow() const {
        if (radio_->overflowed || !radio_->args.has_key("overflow")) return INT64_MAX;
        return int64_t(radio_->arg("overflow")) - radio_->received;
    }

    uhd::rx_metadata_t::error_code_t fault() {
        if (std::exchange(late_, false)) return uhd::rx_metadata_t::ERROR_CODE_LATE_COMMAND;
        if (position_ >= limit_ || until_overflow() > 0) return uhd::rx_metadata_t::ERROR_CODE_NONE;
        radio_->overflowed = true;
        position_ += radio_->gap;
        return uhd::rx_metadata_t::ERROR_CODE_OVERFLOW;
    }

    void learn_bursts() {
        const File air(radio_->air);
        air.lock(LOCK_SH);
        for (; known_ < air.count<Burst>(); ++known_) air.read(&bursts_.emplace_back(), 1, known_);
    }

    size_t render(const buffs_type& buffers, size_t wanted) {
        const Seconds from = start_ + position_ / rate_;
        const auto elapsed = int64_t((wall() - from) * rate_) - margin;
        int64_t n = std::min({int64_t(wanted), limit_ - position_, until_overflow()});
        if (n <= 0 || elapsed < std::min<int64_t>(n, packet_size)) return 0;
        n = std::min(n, elapsed);

        learn_bursts();
        for (auto burst = bursts_.begin(); burst != bursts_.end();) {
            const File file(burst->path(radio_->air));
            const bool ended = file.lock(LOCK_SH | LOCK_NB);
            const auto ahead = [&](int64_t samples) {
                return int64_t((burst->start + samples / burst->rate - from) * rate_);
            };
            if (!ended) n = std::min(n, ahead(file.count<Sample>() - margin));
            const bool past = ended && ahead(file.count<Sample>() + margin) < 0;
            burst = past ? bursts_.erase(burst) : std::next(burst);
        }
        if (n <= 0) return 0;

        for (size_t k = 0; k < channels_.size(); ++k) {
            auto* out = static_cast<Sample*>(buffers[k]);
            std::generate_n(out, n, [&] { return noise_[random_() % noise_.size()]; });
            for (const Burst& burst : bursts_)
                if (burst.channel == channels_[k]) add(burst, from, out, n);
        }
        position_ += n;
        radio_->received += n;
        return n;
    }

    void add(const Burst& burst, Seconds from, Sample* out, int64_t n) const {
        const Tuning& tuning = radio_->rx.at(burst.channel);
        const long double error =
            radio_->factor("carrier_ppm") + radio_->factor("rx_carrier_ppm") - 1;
        const long double offset = burst.frequency - (tuning.lo - tuning.shift) * error;
        if (std::abs(offset) >= (burst.rate + rate_) / 2) return;

        const long double position = (from - burst.start) * burst.rate;
        const double step = double(burst.rate / rate_);
        const int64_t first = int64_t(std::floor(position)) - margin;
        const int64_t size = int64_t(n * step) + 2 * margin + 2;
        const int64_t before = std::max<int64_t>(-first, 0);
        if (before >= size) return;
        std::vector<Sample> samples(size);
        File(burst.path(radio_->air)).read(&samples[before], size - before, first + before);

        auto phasor = std::polar(std::pow(10, -radio_->arg("loss_db") / 20),
                                 2 * M_PI * double(std::fmod(offset * from, 1.0L)));
        const auto turn = std::polar(1.0, 2 * M_PI * double(offset / rate_));
        const double origin = double(position - first);
        for (int64_t k = 0; k < n; ++k, phasor *= turn)
            out[k] += interpolate_(samples.data(), origin + k * step) * Sample(phasor);
    }

    const std::shared_ptr<Radio> radio_;
    const std::vector<size_t> channels_;
    const Interpolator interpolate_;
    std::mt19937 random_{1};
    std::vector<Sample> noise_;
    std::mutex mutex_;
    std::list<Burst> bursts_;
    int64_t known_ = 0, position_ = 0, limit_ = 0;
    long double nominal_ = 1, rate_ = 1;
    Seconds first_ = 0; // The device's time of the first sample.
    Seconds start_ = 0; // When what that sample holds was sent.
    bool late_ = false;
};

class Device : public uhd::device {
public:
    explicit Device(const uhd::device_addr_t& args) : radio_(std::make_shared<Radio>(args)) {
        _type = USRP;
        _tree = uhd::property_tree::make();
        _tree->create<std::string>("/name").set("Loopback");
        add<std::string>("name", "Loopback");
        add<double>("tick_rate", 64e6);
        for (const std::string source : {"clock_source", "time_source"}) {
            add<std::string>(source + "/value", "internal");
            add<std::vector<std::string>>(source + "/options", {"internal"});
        }
        add("sensors/ref_locked", uhd::sensor_value_t("Ref", true, "locked", "unlocked"));
        add<uhd::time_spec_t>("time/cmd", 0.0);
        add<uhd::time_spec_t>("time/now", 0.0)
            .set_publisher([radio = radio_] { return to_spec(radio->time_at(wall())); })
            .add_coerced_subscriber([radio = radio_](const uhd::time_spec_t& time) {
                radio->set_time(to_seconds(time));
            });
        add_side("tx", radio_->tx);
        add_side("rx", radio_->rx);
    }

    uhd::rx_streamer::sptr get_rx_stream(const uhd::stream_args_t& args) override {
        return std::make_shared<Receiver>(radio_, args);
    }
    uhd::tx_streamer::sptr get_tx_stream(const uhd::stream_args_t& args) override {
        return std::make_shared<Transmitter>(radio_, args);
    }
    bool recv_async_msg(Event& event, double timeout) override {
        return radio_->next_event(event, timeout);
    }

private:
    template <typename T>
    uhd::property<T>& add(const std::string& path, const T& value) {
        return _tree->create<T>("/mboards/0/" + path).set(value);
    }

    void add_setting(const std::string& path, std::atomic<double>& value, double step,
                     const uhd::meta_range_t& range) {
        add(path + "/range", range);
        _tree->create<double>("/mboards/0/" + path + "/value")
            .set_coercer([step](double x) { return step > 0 ? std::round(x / step) * step : x; })
            .add_coerced_subscriber([radio = radio_, &value](double x) { value = x; })
            .set(value);
    }

    void add_side(const std::string& side, std::array<Tuning, channel_count>& tunings) {
        add(side + "_subdev_spec", uhd::usrp::subdev_spec_t("A:0 A:1"));
        add(side + "_codecs/A/gains", 0);
        const double step = radio_->arg("freq_step");
        for (size_t k = 0; k < channel_count; ++k) {
            const std::string dsp = side + "_dsps/" + std::to_string(k);
            const std::string front = "dboards/A/" + side + "_frontends/" + std::to_string(k);
            add_setting(dsp + "/rate", tunings[k].rate, radio_->arg("rate_step"), {1e3, 64e6});
            add_setting(dsp + "/freq", tunings[k].shift, step, {-32e6, 32e6});
            add_setting(front + "/freq", tunings[k].lo, step, {1e6, 6e9});
            add<std::string>(front + "/name", "Loopback");
            add(front + "/bandwidth/value", 56e6);
            add(front + "/bandwidth/range", uhd::meta_range_t(2e5, 56e6));
            add(front + "/gains/PGA/value", 0.0);
            add(front + "/gains/PGA/range", uhd::meta_range_t(0, 90, 0.25));
            add<std::string>(front + "/antenna/value", side == "tx" ? "TX/RX" : "RX2");
            add<std::vector<std::string>>(front + "/antenna/options", {"TX/RX", "RX2"});
            add(front + "/sensors/lo_locked",
                uhd::sensor_value_t("LO", true, "locked", "unlocked"));
        }
    }

    const std::shared_ptr<Radio> radio_;
};

// UHD shares a device between callers that find the same address, here the same arguments.
uhd::device_addrs_t find(const uhd::device_addr_t& hint) {
    if (hint.get("type", "") != "loopback") return {};
    return {hint};
}

uhd::device::sptr make(const uhd::device_addr_t& args) { return std::make_shared<Device>(args); }

} // namespace

UHD_STATIC_BLOCK(register_loopback) { uhd::device::register_device(find, make, uhd::device::USRP); }

} // namespace loopback
