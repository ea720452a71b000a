// Numbers as people write them in files.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace ufpm {

inline bool is_digit(char character) { return static_cast<unsigned char>(character - '0') < 10; }
inline bool is_blank(char character) { return character == ' ' || character == '\t'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The double nearest to the digits of `written` times a power of ten. With no point in it, no locale can matter.
inline double scaled_digits(std::string_view written, int exponent) {
  std::string plain;
  for (const char character : written) {
    if (is_digit(character)) plain += character;
  }
  plain += 'e';
  plain += std::to_string(exponent);
  return std::strtod(plain.c_str(), nullptr);
}

// Reads 0.5, .5, 5e-1, 50% and 0,5. Where commas also part cells, 1,000 may be a thousand, so it is not read.
inline std::optional<double> parse_number(std::string_view text, bool commas_part_cells) {
  static constexpr double kExactPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                            1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  constexpr int kLargestExactPower = 22;
  constexpr int kExactDigits = 15;
  constexpr int kHugeExponent = 100000;

  const char* at = text.data();
  const char* const end = at + text.size();
  const bool negative = at < end && *at == '-';
  if (at < end && (negative || *at == '+')) ++at;

  const char* const first_digit = at;
  uint64_t digits = 0;
  for (; at < end && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  const auto n_whole = at - first_digit;
  int n_decimals = 0;
  if (at < end && (*at == '.' || *at == ',')) {
    const bool may_be_thousands = *at == ',' && commas_part_cells && digits > 0;
    for (++at; at < end && is_digit(*at); ++at) {
      digits = 10 * digits + (*at - '0');
      ++n_decimals;
    }
    if (may_be_thousands && n_decimals == 3) return std::nullopt;
  }
  if (n_whole + n_decimals == 0) return std::nullopt;
  const std::string_view written(first_digit, at - first_digit);

  int exponent = -n_decimals;
  if (at < end && (*at == 'e' || *at == 'E')) {
    ++at;
    const bool downward = at < end && *at == '-';
    if (at < end && (downward || *at == '+')) ++at;
    if (at == end || !is_digit(*at)) return std::nullopt;
    int stated = 0;
    for (; at < end && is_digit(*at); ++at) {
      if (stated < kHugeExponent) stated = 10 * stated + (*at - '0');
    }
    exponent += downward ? -stated : stated;
  }
  if (at < end) {
    if (trimmed({at, static_cast<size_t>(end - at)}) != "%") return std::nullopt;
    exponent -= 2;
  }

  double value = 0;
  if (n_whole + n_decimals <= kExactDigits && exponent <= 0 && exponent >= -kLargestExactPower) {
    value = static_cast<double>(digits) / kExactPowers[-exponent];  // both are exact, so it is rounded only once
    return negative ? -value : value;
  }
#ifdef __cpp_lib_to_chars  // several times as fast as strtod, but not in every standard library
  const auto [stop, error] = std::from_chars(first_digit, end, value);
  if (stop == end && error == std::errc()) return negative ? -value : value;
#endif
  value = scaled_digits(written, exponent);
  return negative ? -value : value;
}

// The two parts of label:number or label(number). The number is not checked.
struct Suffixed {
  std::string_view label;
  std::string_view number;
};

inline std::optional<Suffixed> split_suffix(std::string_view cell) {
  char mark = ':';
  if (!cell.empty() && cell.back() == ')') {
    cell.remove_suffix(1);
    mark = '(';
  }
  const size_t at = cell.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  return Suffixed{trimmed(cell.substr(0, at)), trimmed(cell.substr(at + 1))};
}

}  // namespace ufpm
