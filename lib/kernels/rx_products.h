#pragma once

#include <gnuradio/csrd/scene.h>

namespace gr::csrd::kernels {

/// Fills each burst's `mirror_db` and `receiver_mw`, once the report has the front end's gain.
void note_rx_products(const rx_front_end_settings& front_end, double sample_rate_hz,
                      recording_report& report);

} // namespace gr::csrd::kernels
