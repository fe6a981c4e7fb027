// The base of every gr-csrd block, and the tag contract that they share.
//
// A stream is endless and untagged, or a row of segments. A segment is one antenna's share of one
// burst or frame, and a burst's antennas follow one another. Its first item carries either
//
//  - `csrd`, holding a `segment` record, in the generator. The scenario's plan replaces the
//    block's own settings; or
//  - `packet_len`, holding its length in items, in any other graph. A `csrd` dictionary on the
//    same item overrides the settings that it names, for this burst. Its entries `antenna` (from
//    0) and `antennas` mark a burst with several.
//
// Other tags pass through. Output never depends on how the scheduler cuts the input. Samples are in
// square-root milliwatts wherever a setting is in dBm.
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/csrd/channel.h>
#include <gnuradio/csrd/impairments.h>
#include <gnuradio/csrd/modulators.h>
#include <gnuradio/csrd/scene.h>

#include <mutex>

namespace gr::csrd {

template <class Settings>
class CSRD_API block : public gr::block {
public:
    Settings settings() const {
        std::lock_guard lock(d_mutex);
        return *d_settings;
    }

    /// Takes effect at the next burst, or at once on an untagged stream.
    /// \throws std::invalid_argument with the value and range of an impossible setting.
    void set(const Settings& settings) {
        check(settings);
        std::lock_guard lock(d_mutex);
        d_settings = std::make_shared<const Settings>(settings);
    }

protected:
    using gr::block::block;

    virtual void check(const Settings&) const {}

    /// A new object after each `set`, so that comparing pointers shows a change.
    std::shared_ptr<const Settings> current() const {
        std::lock_guard lock(d_mutex);
        return d_settings;
    }

private:
    mutable std::mutex d_mutex;
    std::shared_ptr<const Settings> d_settings;
};

/// The value of the `csrd` tag that holds `record`.
CSRD_API pmt::pmt_t to_tag(const segment& record);

/// The record in a `csrd` tag, if it holds one.
CSRD_API std::optional<segment> from_tag(const pmt::pmt_t& value);

} // namespace gr::csrd
