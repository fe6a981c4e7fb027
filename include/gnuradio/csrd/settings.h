// Each block is described by one struct of settings. Its field list serves the Python keywords,
// the scenario plans and the overrides in tags alike.
#pragma once

#include <gnuradio/csrd/api.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#define CSRD_FIELDS(...)                                                                           \
    auto fields() { return std::tie(__VA_ARGS__); }                                                \
    static constexpr const char* field_list = #__VA_ARGS__;

/// Declares the block `name` and the `make_block` that builds it from a `name_settings`.
#define CSRD_BLOCK(name)                                                                           \
    using name = block<name##_settings>;                                                           \
    CSRD_API std::shared_ptr<name> make_block(const name##_settings& settings);

namespace gr::csrd {

template <class Settings>
class block;

template <class T>
concept has_fields = requires(T value) { value.fields(); };

template <has_fields T>
const std::vector<std::string>& field_names() {
    static const auto names = [] {
        std::vector<std::string> result;
        std::istringstream list(T::field_list);
        for (std::string name; std::getline(list >> std::ws, name, ',');) result.push_back(name);
        return result;
    }();
    return names;
}

/// Calls `visit(position, field)` on each field.
template <has_fields T, class Visit>
void for_each_field(T& value, Visit&& visit) {
    size_t position = 0;
    std::apply([&](auto&... field) { (visit(position++, field), ...); }, value.fields());
}

} // namespace gr::csrd
