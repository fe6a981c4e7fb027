#include "blocks/tags.h"

#include "blocks/overrides.h"

#include <any>

namespace gr::csrd {
namespace {

// boost::any or std::any, by GNU Radio's version.
using any = decltype(pmt::any_ref(pmt::pmt_t{}));

gr::tag_t make_tag(uint64_t offset, const pmt::pmt_t& key, const pmt::pmt_t& value) {
    gr::tag_t tag;
    tag.offset = offset;
    tag.key = key;
    tag.value = value;
    return tag;
}

struct antenna_entries {
    int antenna = 0, antennas = 1;
    CSRD_FIELDS(antenna, antennas)
};

} // namespace

const pmt::pmt_t& record_key() {
    static const pmt::pmt_t key = pmt::intern("csrd");
    return key;
}

const pmt::pmt_t& length_key() {
    static const pmt::pmt_t key = pmt::intern("packet_len");
    return key;
}

pmt::pmt_t to_tag(const segment& record) { return pmt::make_any(record); }

std::optional<segment> from_tag(const pmt::pmt_t& value) {
    if (!pmt::is_any(value)) return {};
    using std::any_cast;
    const any held = pmt::any_ref(value);
    const segment* record = any_cast<segment>(&held);
    return record ? std::optional(*record) : std::nullopt;
}

std::vector<gr::tag_t> tagged_segment::tags(uint64_t offset) const {
    if (scene) return {make_tag(offset, record_key(), to_tag(*this))};
    tagged_segment copy = *this;
    copy.note("antenna", pmt::from_long(antenna));
    copy.note("antennas", pmt::from_long(antennas));
    return {make_tag(offset, length_key(), pmt::from_long(length)),
            make_tag(offset, record_key(), copy.dictionary)};
}

void segment_cursor::open(const pmt::pmt_t& record, const pmt::pmt_t& length) {
    tagged_segment next;
    if (const auto planned = record ? from_tag(record) : std::nullopt) {
        static_cast<segment&>(next) = *planned;
    } else {
        if (!length) kernels::refuse("a csrd dictionary needs a packet_len tag on the same item");
        read_pmt("packet_len", length, next.length);
        next.span = kernels::within("packet_len", next.length, 1, 1 << 30);
        if (record) next.dictionary = record;
        const auto entries = overridden(antenna_entries{}, next.dictionary);
        next.antennas = kernels::within("antennas", entries.antennas, 1, 4);
        next.antenna = kernels::within("antenna", entries.antenna, 0, next.antennas - 1);
    }
    const int due = (d_current.antenna + 1) % d_current.antennas;
    if (next.antenna != due ||
        (due > 0 && (next.length != d_current.length || next.antennas != d_current.antennas)))
        kernels::refuse("a burst's antennas must follow one another in order, with equal lengths");
    if (next.antenna == 0) d_epoch += d_current.length;
    d_current = std::move(next);
    d_done = 0;
}

segment_cursor::run segment_cursor::next(const std::vector<gr::tag_t>& tags, uint64_t offset,
                                         int most) {
    auto tag = std::partition_point(tags.begin(), tags.end(),
                                    [=](const gr::tag_t& each) { return each.offset < offset; });
    pmt::pmt_t record, length;
    for (; tag != tags.end() && tag->offset == offset; ++tag)
        if (is_segment_tag(*tag)) (tag->key == record_key() ? record : length) = tag->value;
    const bool opens = record || length;
    if (opens && inside())
        kernels::refuse("a segment of ", d_current.length, " items was cut short after ", d_done,
                        "; a block upstream may have changed the rate");
    if (opens) open(record, length);

    int64_t count = most;
    if (tag = std::find_if(tag, tags.end(), is_segment_tag); tag != tags.end())
        count = std::min<int64_t>(count, tag->offset - offset);
    if (!inside())
        return {static_cast<int>(count), false, false, false, (d_untagged += count) - count};
    count = std::min(count, d_current.length - d_done);
    d_done += count;
    return {static_cast<int>(count), true, opens, !inside(), d_done - count};
}

} // namespace gr::csrd
