// Fisher's exact test: were two sets of rows drawn at random, would they share so many?
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ufpm {

// Of a whole number. std::lgamma is slower, and writes to a global, so threads may not call it.
inline double log_factorial(double n) {
  constexpr size_t kListed = 1024;  // from here on, two terms of Stirling's series give every digit
  constexpr double kLogOfRootTwoPi = 0.9189385332046727;
  static const std::array<double, kListed> listed = [] {
    std::array<double, kListed> logs{};
    for (size_t k = 2; k < kListed; ++k) logs[k] = logs[k - 1] + std::log(double(k));
    return logs;
  }();
  if (n < kListed) return listed[size_t(n)];
  const double series = (1.0 / 12 - 1 / (360 * n * n)) / n;
  return (n + 0.5) * std::log(n) - n + kLogOfRootTwoPi + series;
}

// The hypergeometric distribution of the rows that `left` and `right` rows of `total` share. All are whole numbers.
struct SharedRows {
  double left;
  double right;
  double total;

  double fewest() const { return std::max(0.0, left + right - total); }
  double most() const { return std::min(left, right); }

  // The logarithm of the probability of at least so many.
  double log_at_least(double shared) const {
    if (shared <= fewest()) return 0;
    // The tail that leads away from the mean is summed, so its terms shrink and none overflows.
    if (is_above_mean(shared)) return log_exactly(shared) + std::log(upward_from(shared));
    return std::log1p(-std::exp(log_exactly(shared - 1)) * downward_from(shared - 1));
  }

  // Whether that is at most `log_level`, for a level up to a half. The tail's first term nearly always tells.
  bool is_unlikely(double shared, double log_level) const {
    if (!is_above_mean(shared)) return false;
    const double log_first = log_exactly(shared);
    if (log_first > log_level) return false;
    // Each term is a smaller part of the one before, so a geometric series bounds their sum.
    const double ratio = step_up(shared);
    if (ratio < 1 && log_first - std::log1p(-ratio) <= log_level) return true;
    return log_first + std::log(upward_from(shared)) <= log_level;
  }

  // The probability of all the numbers of shared rows that are no likelier than this one.
  double two_sided(double shared) const {
    // Numbers that are equally likely must not be told apart by rounding, which grows with the factorials.
    const double tie = 1e-9 + 16 * kNegligible * log_factorial(total);
    const double log_ceiling = log_exactly(shared) + tie;
    const double mode = std::clamp(std::floor((left + 1) * (right + 1) / (total + 2)), fewest(), most());
    if (log_exactly(mode) <= log_ceiling) return 1;
    const double above = shared > mode ? shared : first_at_most(log_ceiling, mode, most() + 1);
    const double below = shared < mode ? shared : first_at_most(log_ceiling, mode, fewest() - 1);
    double sum = 0;
    if (above <= most()) sum += std::exp(log_exactly(above)) * upward_from(above);
    if (below >= fewest()) sum += std::exp(log_exactly(below)) * downward_from(below);
    return std::min(sum, 1.0);
  }

 private:
  static constexpr double kNegligible = std::numeric_limits<double>::epsilon();

  static double log_choose(double n, double k) { return log_factorial(n) - log_factorial(k) - log_factorial(n - k); }

  bool is_above_mean(double shared) const { return shared * total > left * right; }

  double log_exactly(double shared) const {
    return log_choose(left, shared) + log_choose(total - left, right - shared) - log_choose(total, right);
  }

  // Going from the mode towards an impossible number, the first whose log-probability is at most the ceiling.
  double first_at_most(double log_ceiling, double mode, double impossible) const {
    double likelier = mode;
    double first = impossible;
    while (std::abs(first - likelier) > 1) {
      const double middle = std::floor((likelier + first) / 2);
      (log_exactly(middle) > log_ceiling ? likelier : first) = middle;
    }
    return first;
  }

  double in_neither(double shared) const { return total - left - right + shared; }

  // The probability of one more shared row, as a multiple of this number's.
  double step_up(double shared) const {
    return (left - shared) * (right - shared) / ((shared + 1) * (in_neither(shared) + 1));
  }

  // The two tails, as multiples of their first term. Past the last possible count a term is 0.
  double upward_from(double shared) const {
    double sum = 0;
    for (double term = 1; term > sum * kNegligible; ++shared) {
      sum += term;
      term *= step_up(shared);
    }
    return sum;
  }

  double downward_from(double shared) const {
    double sum = 0;
    for (double term = 1; term > sum * kNegligible; --shared) {
      sum += term;
      term *= shared * in_neither(shared) / ((left - shared + 1) * (right - shared + 1));
    }
    return sum;
  }
};

// The test that two sets of rows go together, from counts that may be expected ones. Each is rounded the way that
// weakens the evidence. That is safe, because a sum of probabilities varies less than a count with the same mean.
struct FisherTest {
  SharedRows chance;
  double shared;

  FisherTest(double both, double left, double right, double total, double tolerance) {
    const auto down = [&](double count) { return whole_or(count, std::floor(count), tolerance); };
    const auto up = [&](double count) { return whole_or(count, std::ceil(count), tolerance); };
    chance.total = down(total);
    chance.left = std::min(up(left), chance.total);
    chance.right = std::min(up(right), chance.total);
    shared = std::clamp(down(both), chance.fewest(), chance.most());
  }

  double log_p_value() const { return chance.log_at_least(shared); }
  bool passes(double log_level) const { return chance.is_unlikely(shared, log_level); }

 private:
  // A count that is whole but for the rounding of its sum stays that whole number.
  static double whole_or(double count, double rounded, double tolerance) {
    const double nearest = std::floor(count + 0.5);
    return std::abs(count - nearest) <= count * tolerance ? nearest : rounded;
  }
};

}  // namespace ufpm
