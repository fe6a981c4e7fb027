"""The blocks that join gr-csrd to anyone's graph: SigMF files and parallel antenna ports."""

import numpy as np
import pmt
import pytest
import sigmf
from gnuradio import blocks, csrd, gr

import graphs
from csrd.errors import InputError
from csrd.recording.discovery import find_frames
from csrd.recording.reader import open_recording
from graphs import burst_tags, noise, run, tag

SAMPLES = noise(30000).astype(np.complex64)


def play(*chain):
    graph = gr.top_block()
    graph.connect(*chain)
    graph.run()


def record(path, tags=()):
    play(blocks.vector_source_c(SAMPLES, False, 1, tags), csrd.sigmf_recorder(path, 1e6, 2e9))
    return path.with_suffix(".sigmf-meta")


def load(path):
    return open_recording(next(find_frames(path)).antennas[0])


def boxes(recording):
    return sorted(
        (each.start, each.stop, each.label, round(each.lower_hz), round(each.upper_hz))
        for each in recording.annotations
    )


def test_bursts_become_annotations_of_a_valid_recording(tmp_path):
    notes = [{"label": "first", "lower_hz": -1e3, "upper_hz": 2000}, {"label": "cut short"}]
    meta = record(tmp_path / "a", burst_tags([20000, 15000], notes))
    theirs = sigmf.sigmffile.fromfile(str(meta))
    theirs.validate()
    assert np.array_equal(theirs.read_samples(), SAMPLES)
    assert theirs.get_annotations()[0]["core:freq_lower_edge"] == 2e9 - 1e3
    assert boxes(load(meta)) == [
        (0, 20000, "first", -1000, 2000),
        (20000, 30000, "cut short", -500000, 500000),
    ]


@pytest.mark.parametrize("suffix", [".sigmf-meta", ".sigmf-data"])
def test_the_recorder_never_overwrites(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        record(tmp_path / "a")
    assert graphs.contents(tmp_path) == {f"a{suffix}": b"mine"}


def test_source_to_recorder_keeps_a_scene(tmp_path):
    arguments = ["wideband", "--set", "transmitters.count=8", "-n", 1, "-o", tmp_path / "set"]
    graphs.csrd("generate", *arguments)
    original = load(tmp_path / "set")
    source = csrd.sigmf_source(original.name)
    play(source, csrd.sigmf_recorder(tmp_path / "copy", original.sample_rate_hz))
    copy = load(tmp_path / "copy.sigmf-meta")
    assert np.array_equal(copy.read(), original.read())
    assert len(copy.annotations) > 3
    assert boxes(copy) == boxes(original)
    assert copy.captures[0].frequency_hz == original.captures[0].frequency_hz


def test_a_repeat_repeats_the_tags(tmp_path):
    meta = record(tmp_path / "a", [tag(700, "annotation", {"label": "x", "length": 5})])
    sink = blocks.vector_sink_c()
    play(csrd.sigmf_source(meta, repeat=True), blocks.head(8, 70000), sink)
    assert np.array_equal(sink.data(), np.resize(SAMPLES, 70000))
    marked = [each.offset for each in sink.tags() if str(each.key) == "annotation"]
    assert marked == [700, 30700, 60700]


def test_the_source_refuses_what_it_cannot_play(tmp_path):
    with pytest.raises(InputError, match="no recording"):
        csrd.sigmf_source(tmp_path)
    with pytest.raises(InputError, match="channel is 1"):
        csrd.sigmf_source(record(tmp_path / "a"), channel=1)
    record(tmp_path / "b")
    with pytest.raises(InputError, match="several recordings"):
        csrd.sigmf_source(tmp_path)


def test_parallel_ports_become_bursts():
    graph, join, sink = gr.top_block(), csrd.antennas_to_bursts(2, 5000), blocks.vector_sink_c()
    rows = SAMPLES.reshape(2, -1)
    tags = [burst_tags([10000], [{"label": "x"}]), [tag(10007, "mine", 1)]]
    for port in range(2):
        graph.connect(blocks.vector_source_c(rows[port], False, 1, tags[port]), (join, port))
    graph.connect(join, sink)
    graph.run()
    assert np.array_equal(sink.data(), np.r_[rows[:, :10000].ravel(), rows[:, 10000:].ravel()])
    found = {(each.offset, str(each.key)): pmt.to_python(each.value) for each in sink.tags()}
    assert found[10000, "csrd"] == {"label": "x", "antenna": 1, "antennas": 2}
    assert (found[25000, "packet_len"], found[25007, "mine"]) == (5000, 1)


def test_bursts_become_parallel_ports():
    notes = [{"antenna": 0, "antennas": 2}, {"antenna": 1, "antennas": 2}, {}]
    source = blocks.vector_source_c(SAMPLES, False, 1, burst_tags([10000] * 3, notes))
    graph, split = gr.top_block(), csrd.bursts_to_antennas(2)
    sinks = [blocks.vector_sink_c() for _ in range(2)]
    graph.connect(source, split)
    for port, sink in enumerate(sinks):
        graph.connect((split, port), sink)
    graph.run()
    first, second, alone = SAMPLES.reshape(3, -1)
    assert np.array_equal(sinks[0].data(), np.r_[first, alone])
    assert np.array_equal(sinks[1].data(), np.r_[second, np.zeros(10000)])
    assert [each.offset for each in sinks[1].tags()] == [0, 10000]


def test_antennas_beyond_the_last_port_are_dropped():
    notes = [{"antenna": index, "antennas": 3, "label": "x"} for index in range(3)]
    output = run(csrd.bursts_to_antennas(1), SAMPLES, burst_tags([10000] * 3, notes))
    [(samples, kept)] = output.bursts()
    assert np.array_equal(samples, SAMPLES[:10000])
    assert kept == {"label": "x"}
