// Whether a search keeps all frequent itemsets, or only the closed or the maximal ones.
#pragma once

namespace ufpm {

enum class Kind { all, closed, maximal };

// Whether an itemset is closed or maximal depends on its rarer items too, so the bases then keep their rows whole.
inline bool needs_whole_rows(Kind kind) { return kind != Kind::all; }

}  // namespace ufpm
