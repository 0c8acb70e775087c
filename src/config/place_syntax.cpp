// The variables that list places and bind threads to them.

#include <algorithm>

#include "config/setting_kinds.hpp"
#include "config/syntax.hpp"

namespace heddle::config::syntax {
namespace {

using os::CpuSet;
using Kind = PlaceRequest::Kind;

constexpr int kLastProcessor = CpuSet::kCapacity - 1;

constexpr Word<ProcBind> kPolicies[] = {{"PRIMARY", ProcBind::kPrimary},
                                        {"MASTER", ProcBind::kPrimary},
                                        {"CLOSE", ProcBind::kClose},
                                        {"SPREAD", ProcBind::kSpread}};

// The names of OMP_PLACES, of KMP_AFFINITY's granularity and of KMP_HW_SUBSET. Each accepts the others'.
// clang-format off
constexpr Word<Level> kLevels[] = {
    {"sockets", Level::kSocket}, {"socket", Level::kSocket}, {"package", Level::kSocket}, {"s", Level::kSocket},
    {"dice", Level::kDie}, {"dies", Level::kDie}, {"die", Level::kDie}, {"d", Level::kDie},
    {"numa_domains", Level::kNumaDomain}, {"numa_domain", Level::kNumaDomain}, {"numa", Level::kNumaDomain},
    {"node", Level::kNumaDomain}, {"n", Level::kNumaDomain},
    {"ll_caches", Level::kLastCache}, {"ll_cache", Level::kLastCache}, {"ll", Level::kLastCache},
    {"l3_caches", Level::kL3}, {"l3_cache", Level::kL3}, {"l3", Level::kL3},
    {"l2_caches", Level::kL2}, {"l2_cache", Level::kL2}, {"l2", Level::kL2},
    {"tiles", Level::kL2}, {"tile", Level::kL2}, {"ti", Level::kL2},
    {"l1_caches", Level::kL1}, {"l1_cache", Level::kL1}, {"l1", Level::kL1},
    {"cores", Level::kCore}, {"core", Level::kCore}, {"c", Level::kCore},
    {"threads", Level::kThread}, {"thread", Level::kThread}, {"fine", Level::kThread}, {"t", Level::kThread}};
// clang-format on

bool read_number(Scanner& scanner, int least, int most, int& value) {
  const std::optional<std::int64_t> number = scanner.number(least, most);
  if (number) value = static_cast<int>(*number);
  return number.has_value();
}

/// OMP_PLACES' `[:COUNT[:STRIDE]]`.
struct Repetition {
  int count = 1;
  int stride = 1;

  bool read(Scanner& scanner) {
    if (!scanner.accept(':')) return true;
    return read_number(scanner, 1, kMaxPlaces, count) &&
           (!scanner.accept(':') || read_number(scanner, -kLastProcessor, kLastProcessor, stride));
  }
};

/// `FIRST[-LAST[:STRIDE]]`. Empty if it is something else.
std::vector<int> read_range(Scanner& scanner) {
  int first = 0, stride = 1;
  if (!read_number(scanner, 0, kLastProcessor, first)) return {};
  if (!scanner.accept('-')) return {first};
  int last = 0;
  if (!read_number(scanner, first, kLastProcessor, last)) return {};
  if (scanner.accept(':') && !read_number(scanner, 1, kLastProcessor, stride)) return {};
  std::vector<int> processors;
  for (int processor = first; processor <= last; processor += stride) processors.push_back(processor);
  return processors;
}

/// Reads lists of places. A few letters can stand for millions of processors, so it gives up past a limit on those.
class ListReader {
 public:
  explicit ListReader(Scanner& scanner) : scanner_(scanner) {}

  bool read_place_intervals(std::vector<CpuSet>& places) {
    do {
      const bool exclude = scanner_.accept('!');
      std::vector<CpuSet> bases;
      Repetition repetition;
      if (!read_places(bases) || !repetition.read(scanner_)) return false;
      if (places.size() + bases.size() * repetition.count > kMaxPlaces) return false;
      for (int step = 0; step < repetition.count; ++step) {
        for (const CpuSet& base : bases) {
          CpuSet place;
          if (!add_shifted(base.members(), step * repetition.stride, place)) return false;
          if (!exclude) {
            places.push_back(place);
          } else if (!spend(places.size())) {
            return false;
          } else if (const auto match = std::ranges::find(places, place); match != places.end()) {
            places.erase(match);
          }
        }
      }
    } while (scanner_.next_item());
    return !places.empty();
  }

  /// The list of GOMP_CPU_AFFINITY and of KMP_AFFINITY's proclist, in which commas are optional.
  bool read_processor_list(std::vector<CpuSet>& places) {
    places.clear();
    const bool bracketed = scanner_.accept('[');
    do {
      if (!read_places(places)) return false;
      scanner_.accept(',');
    } while (bracketed ? !scanner_.accept(']') : !scanner_.at_end());
    return true;
  }

 private:
  /// Counts each time that a processor is named, or a place is compared with an excluded one.
  bool spend(std::size_t steps) { return (steps_ += steps) <= kMostSteps; }

  /// False if any of them leaves the range of processor numbers.
  bool add_shifted(const std::vector<int>& processors, int shift, CpuSet& place) {
    if (!spend(processors.size())) return false;
    for (const int processor : processors) {
      if (!CpuSet::can_hold(processor + shift)) return false;
      place.add(processor + shift);
    }
    return true;
  }

  /// What stands between braces, and the closing one.
  bool read_braced_place(CpuSet& place) {
    CpuSet excluded;
    do {
      CpuSet& target = scanner_.accept('!') ? excluded : place;
      const std::vector<int> processors = read_range(scanner_);
      Repetition repetition;
      if (processors.empty() || !repetition.read(scanner_)) return false;
      for (int step = 0; step < repetition.count; ++step) {
        if (!add_shifted(processors, step * repetition.stride, target)) return false;
      }
    } while (scanner_.accept(','));
    for (const int processor : excluded.members()) place.remove(processor);
    return scanner_.accept('}');
  }

  /// A place in braces, or a range of processors that are a place each.
  bool read_places(std::vector<CpuSet>& places) {
    if (scanner_.accept('{')) return read_braced_place(places.emplace_back()) && places.size() <= kMaxPlaces;
    const std::vector<int> processors = read_range(scanner_);
    for (const int processor : processors) places.emplace_back().add(processor);
    return !processors.empty() && spend(processors.size()) && places.size() <= kMaxPlaces;
  }

  static constexpr std::size_t kMostSteps = 1 << 22;

  Scanner& scanner_;
  std::size_t steps_ = 0;
};

/// Asking for places turns binding on.
void request(Settings& settings, const char* variable, Kind kind, ProcBind policy = ProcBind::kTrue) {
  settings.place_request.variable = variable;
  settings.place_request.kind = kind;
  settings.bind_by_level = {policy};
}

/// The words of KMP_AFFINITY.
struct Affinity {
  enum class Type : std::uint8_t { kNone, kCompact, kScatter, kBalanced, kExplicit };
  static constexpr Word<Type> kTypes[] = {{"none", Type::kNone},         {"disabled", Type::kNone},
                                          {"compact", Type::kCompact},   {"scatter", Type::kScatter},
                                          {"balanced", Type::kBalanced}, {"explicit", Type::kExplicit}};

  std::optional<Type> type;
  std::optional<Level> granularity;
  std::vector<CpuSet> proclist;
  std::vector<int> numbers;

  bool read_word(Scanner& scanner, Settings& settings) {
    const auto toggle = [&](std::string_view on, std::string_view off, bool& flag) {
      const bool is_on = scanner.accept(on);
      if (!is_on && !scanner.accept(off)) return false;
      flag = is_on;
      return true;
    };
    if (toggle("verbose", "noverbose", settings.place_request.verbose) ||
        toggle("respect", "norespect", settings.place_request.respect_mask) ||
        toggle("reset", "noreset", settings.reset_affinity) || toggle("warnings", "nowarnings", settings.warnings)) {
      return true;
    }
    if (scanner.accept("granularity") || scanner.accept("gran")) {
      granularity = scanner.accept('=') ? scanner.one_of(kLevels) : std::nullopt;
      return granularity.has_value();
    }
    if (scanner.accept("proclist")) return scanner.accept('=') && ListReader(scanner).read_processor_list(proclist);
    if (int number = 0; read_number(scanner, 0, kMaxPlaces, number)) {
      numbers.push_back(number);
      return numbers.size() <= 2;
    }
    if (type) return false;
    type = scanner.one_of(kTypes);
    return type.has_value();
  }
};

bool read_subset_term(Scanner& scanner, SubsetTerm& term) {
  if (!scanner.accept('*')) read_number(scanner, 1, INT32_MAX, term.count);
  const std::optional<Level> level = scanner.one_of(kLevels);
  if (!level) return false;
  term.level = *level;
  while (true) {
    if (scanner.accept('@')) {
      if (!read_number(scanner, 0, kLastProcessor, term.offset)) return false;
    } else if (!scanner.accept(':')) {
      return !term.efficiency || term.level == Level::kCore;
    } else if (scanner.accept("intel_atom")) {
      term.efficiency = 0;
    } else if (scanner.accept("intel_core")) {
      term.efficiency = SubsetTerm::kFastestCores;
    } else if (!scanner.accept("eff") || !read_number(scanner, 0, kLastProcessor, term.efficiency.emplace())) {
      return false;
    }
  }
}

}  // namespace

bool ProcBindList::read(Scanner& scanner, Settings& settings) {
  if (const std::optional<bool> bind = scanner.truth()) {
    settings.bind_by_level = {*bind ? ProcBind::kTrue : ProcBind::kFalse};
    return true;
  }
  settings.bind_by_level.clear();
  do {
    const std::optional<ProcBind> policy = scanner.one_of(kPolicies);
    if (!policy) return false;
    settings.bind_by_level.push_back(*policy);
  } while (scanner.next_item());
  if (settings.bind_by_level.size() > 1) settings.initial_controls.max_active_levels = kSupportedActiveLevels;
  return true;
}

std::string ProcBindList::show(const Settings& settings) {
  const ProcBind first = settings.initial_controls.bind;
  if (first == ProcBind::kFalse || first == ProcBind::kTrue) return Flag::show(first == ProcBind::kTrue);
  std::string text;
  for (const ProcBind policy : settings.bind_by_level) {
    text.append(text.empty() ? "" : ",").append(word_for(kPolicies, policy));
  }
  return text;
}

bool Places::read(Scanner& scanner, Settings& settings) {
  PlaceRequest& places = settings.place_request;
  places.listed.clear();
  const std::optional<Level> level = scanner.one_of(kLevels);
  request(settings, "OMP_PLACES", level ? Kind::kUnits : Kind::kListed);
  places.level = level.value_or(Level::kThread);
  if (!level) return ListReader(scanner).read_place_intervals(places.listed);
  if (!scanner.accept('(')) return true;
  return read_number(scanner, 1, INT32_MAX, places.count) &&
         (!scanner.accept(':') || read_number(scanner, 1, kMaxPlaces, places.stride)) && scanner.accept(')');
}

std::string Places::show(const Settings& settings) {
  std::string text;
  for (const CpuSet& place : settings.places) {
    text += text.empty() ? "{" : ",{";
    const std::vector<int> processors = place.members();
    for (std::size_t first = 0, end = 0; first < processors.size(); first = end) {
      do ++end;
      while (end < processors.size() && processors[end] == processors[end - 1] + 1);
      text += format(first == 0 ? "%d" : ",%d", processors[first]);
      if (end - first > 1) text += format(":%zu", end - first);
    }
    text += '}';
  }
  return text;
}

bool CpuAffinity::read(Scanner& scanner, Settings& settings) {
  request(settings, "GOMP_CPU_AFFINITY", Kind::kListed);
  settings.place_request.level = Level::kThread;
  return ListReader(scanner).read_processor_list(settings.place_request.listed);
}

std::string CpuAffinity::show(const Settings& settings) {
  std::string text;
  if (std::string_view(settings.place_request.variable) != "GOMP_CPU_AFFINITY") return text;
  for (const CpuSet& place : settings.places) text.append(text.empty() ? "" : " ").append(place.to_string());
  return text;
}

bool KmpAffinity::read(Scanner& scanner, Settings& settings) {
  Affinity affinity;
  do {
    if (!affinity.read_word(scanner, settings)) return false;
  } while (scanner.next_item());
  if (!affinity.type && affinity.proclist.empty()) return true;  // Modifiers alone apply to the other variables.

  PlaceRequest& places = settings.place_request;
  affinity.numbers.resize(2);
  const int permute = std::min(affinity.numbers[0], 2);
  places.level = affinity.granularity.value_or(Level::kCore);
  places.offset = affinity.numbers[1];
  places.listed = std::move(affinity.proclist);
  const auto choose = [&](Kind kind, ProcBind policy, int innermost_first) {
    request(settings, "KMP_AFFINITY", kind, policy);
    places.permute = innermost_first;
    return kind != Kind::kListed || !places.listed.empty();
  };
  switch (affinity.type.value_or(Affinity::Type::kExplicit)) {
    case Affinity::Type::kNone: return choose(Kind::kNone, ProcBind::kFalse, 0);
    case Affinity::Type::kCompact: return choose(Kind::kCompact, ProcBind::kTrue, permute);
    case Affinity::Type::kScatter: return choose(Kind::kCompact, ProcBind::kTrue, 2 - permute);
    case Affinity::Type::kBalanced: return choose(Kind::kCompact, ProcBind::kSpread, 0);
    case Affinity::Type::kExplicit: return choose(Kind::kListed, ProcBind::kTrue, 0);
  }
  return false;
}

std::string KmpAffinity::show(const Settings& settings) {
  const PlaceRequest& places = settings.place_request;
  if (std::string_view(places.variable) != "KMP_AFFINITY") return "";
  if (settings.initial_controls.bind == ProcBind::kFalse) return "none";
  const std::string granularity = format("granularity=%s,", word_for(kLevels, places.level));
  if (places.kind == Kind::kListed) return granularity + "proclist=[" + Places::show(settings) + "],explicit";
  if (settings.initial_controls.bind == ProcBind::kSpread) return granularity + "balanced";
  return granularity + format("compact,%d,%d", places.permute, places.offset);
}

bool HardwareSubset::read(Scanner& scanner, Settings& settings) {
  std::vector<SubsetTerm>& terms = settings.place_request.subset;
  terms.clear();
  const auto names = [&](Level level) { return std::ranges::contains(terms, level, &SubsetTerm::level); };
  const bool only_named_levels = scanner.accept(':');
  do {
    SubsetTerm term;
    if (!read_subset_term(scanner, term) || (names(term.level) && !term.efficiency)) return false;
    terms.push_back(term);
  } while (scanner.accept('&') || scanner.next_item());
  for (const Level level : {Level::kSocket, Level::kCore, Level::kThread}) {
    if (!only_named_levels && !names(level)) terms.push_back({.level = level});
  }
  return true;
}

std::string HardwareSubset::show(const Settings& settings) {
  std::string text;
  for (const SubsetTerm& term : settings.place_request.subset) {
    text += text.empty() ? ':' : ',';
    text += (term.count == INT32_MAX ? "*" : format("%d", term.count)) + word_for(kLevels, term.level);
    if (term.offset != 0) text += format("@%d", term.offset);
    if (!term.efficiency) continue;
    text += *term.efficiency == SubsetTerm::kFastestCores ? ":intel_core" : format(":eff%d", *term.efficiency);
  }
  return text;
}

}  // namespace heddle::config::syntax
