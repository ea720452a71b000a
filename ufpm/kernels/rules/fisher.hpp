// Fisher's exact test, one-sided: were two sets of rows drawn at random, would they share so many?
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace ufpm {

// The hypergeometric distribution of the rows that `left` and `right` rows of `total` share. All are whole numbers.
struct SharedRows {
  double left;
  double right;
  double total;

  // The logarithm of the probability of at least so many.
  double log_at_least(double shared) const {
    const double fewest = std::max(0.0, left + right - total);
    if (shared <= fewest) return 0;
    // The tail that leads away from the mean is summed, so its terms shrink and none overflows.
    if (shared * total > left * right) return log_exactly(shared) + std::log(upward_from(shared));
    return std::log1p(-std::exp(log_exactly(shared - 1)) * downward_from(shared - 1));
  }

 private:
  static constexpr double kNegligible = std::numeric_limits<double>::epsilon();

  static double log_choose(double n, double k) {
    return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
  }

  double log_exactly(double shared) const {
    return log_choose(left, shared) + log_choose(total - left, right - shared) - log_choose(total, right);
  }

  double in_neither(double shared) const { return total - left - right + shared; }

  // The two tails, as multiples of their first term. Past the last possible count a term is 0.
  double upward_from(double shared) const {
    double sum = 0;
    for (double term = 1; term > sum * kNegligible; ++shared) {
      sum += term;
      term *= (left - shared) * (right - shared) / ((shared + 1) * (in_neither(shared) + 1));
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

}  // namespace ufpm
