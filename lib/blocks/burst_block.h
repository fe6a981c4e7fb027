// The base of blocks whose output is not one sample for each input sample.
#pragma once

#include "blocks/overrides.h"
#include "blocks/tags.h"
#include "kernels/samples.h"

#include <gnuradio/io_signature.h>

#include <deque>
#include <functional>

namespace gr::csrd {

/// Hands input to `take`, which calls `emit` for output that is then rendered as room comes free.
/// No more input is taken until all has left, so renderers may point into the block's storage.
template <class Settings>
class burst_block : public block<Settings> {
public:
    void forecast(int, gr_vector_int& required) override { required[0] = d_queue.empty(); }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& input,
                     gr_vector_void_star& output) override {
        const uint64_t read = this->nitems_read(0);
        int used = 0, made = 0;
        bool have_tags = false;
        for (;;) {
            made += drain(static_cast<gr_complex*>(output[0]), made, room);
            if (!d_queue.empty() || used == available[0]) break;
            if (!std::exchange(have_tags, true))
                this->get_tags_in_window(d_tags, 0, 0, available[0]);
            const auto run = d_cursor.next(d_tags, read + used, available[0] - used);
            hold_foreign_tags(read + used, run);
            take(run, static_cast<const uint8_t*>(input[0]) + used * d_item_size);
            used += run.count;
        }
        d_tags.clear();
        this->consume_each(used);
        return made;
    }

protected:
    using renderer = std::function<void(int64_t first, int count, gr_complex* out)>;

    burst_block(const char* name, size_t item_size)
        : block<Settings>(name, gr::io_signature::make(1, 1, item_size),
                          gr::io_signature::make(1, 1, sizeof(gr_complex))),
          d_item_size(item_size) {
        this->set_tag_propagation_policy(gr::block::TPP_DONT);
    }

    virtual void take(const segment_cursor::run& run, const void* items) = 0;

    const tagged_segment& incoming() const { return d_cursor.current(); }
    int64_t epoch() const { return d_cursor.epoch(); }
    Settings burst_settings() const { return overridden(this->settings(), incoming().dictionary); }

    void emit(const tagged_segment& tag, renderer render) {
        d_queue.push_back({tag, 0, tag.length, std::move(render)});
    }

    /// Untagged output, up to sample `end` of the stream that `render` makes.
    void emit_until(int64_t end, int64_t& sent, renderer render) {
        if (end > sent)
            d_queue.push_back({std::nullopt, std::exchange(sent, end), end, std::move(render)});
    }

    /// Sends on the marker of an empty scenario, if that is what came.
    bool passed_marker(const segment_cursor::run& run) {
        if (!run.tagged || !incoming().scene || incoming().burst >= 0) return false;
        if (incoming().receiver >= 0)
            kernels::refuse("this block takes bursts, so it cannot follow the band mixer");
        emit(incoming(), [](int64_t, int, gr_complex* out) { *out = 0; });
        return true;
    }

    /// Output samples for each input item of an untagged stream, which places its tags.
    double d_untagged_ratio = 1;

private:
    struct pending {
        std::optional<tagged_segment> tag;
        int64_t next, end;
        renderer render;
    };

    // Tags inside a burst move to its first sample. Others keep their time on the untagged stream.
    void hold_foreign_tags(uint64_t offset, const segment_cursor::run& run) {
        auto tag = std::ranges::lower_bound(d_tags, offset, {}, &gr::tag_t::offset);
        for (; tag != d_tags.end() && tag->offset < offset + run.count; ++tag) {
            if (is_segment_tag(*tag)) continue;
            auto& held = run.tagged ? d_burst_tags : d_stream_tags;
            held.push_back(*tag);
            held.back().offset = run.first + (tag->offset - offset);
        }
    }

    void place_tags(const pending& job, int count, uint64_t offset) {
        if (job.tag && job.next == 0) {
            for (const gr::tag_t& tag : job.tag->tags(offset)) this->add_item_tag(0, tag);
            for (; !d_burst_tags.empty(); d_burst_tags.pop_front())
                this->add_item_tag(0, offset, d_burst_tags[0].key, d_burst_tags[0].value,
                                   d_burst_tags[0].srcid);
        }
        for (; !job.tag && !d_stream_tags.empty(); d_stream_tags.pop_front()) {
            const gr::tag_t& tag = d_stream_tags.front();
            const int64_t due = std::llround(tag.offset * d_untagged_ratio) - d_untagged_sent;
            if (due >= count) break;
            this->add_item_tag(0, offset + std::max<int64_t>(due, 0), tag.key, tag.value,
                               tag.srcid);
        }
        d_untagged_sent += job.tag ? 0 : count;
    }

    int drain(gr_complex* out, const int start, int room) {
        int at = start;
        while (!d_queue.empty() && at < room) {
            pending& job = d_queue.front();
            const int count = std::min<int64_t>(room - at, job.end - job.next);
            place_tags(job, count, this->nitems_written(0) + at);
            job.render(job.next, count, out + at);
            at += count;
            if ((job.next += count) == job.end) d_queue.pop_front();
        }
        return at - start;
    }

    size_t d_item_size;
    segment_cursor d_cursor;
    std::vector<gr::tag_t> d_tags;
    std::deque<gr::tag_t> d_burst_tags, d_stream_tags;
    int64_t d_untagged_sent = 0;
    std::deque<pending> d_queue;
};

/// Builds a block and checks its settings.
template <class Block, class Settings, class... Arguments>
std::shared_ptr<Block> configured(const Settings& settings, Arguments... arguments) {
    auto result = gnuradio::make_block_sptr<Block>(arguments...);
    result->set(settings);
    return result;
}

} // namespace gr::csrd
