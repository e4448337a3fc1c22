// An aggregate as a C++ class. rankfold.hpp makes the callbacks, the serializer among them.
#include <algorithm>
#include <rankfold.hpp>
#include <unordered_map>
#include <vector>

class MostCommon {
  public:
    explicit MostCommon(rf::Constants constants) : wanted_(constants[1].bigint) {
        if (wanted_ < 1)
            throw std::invalid_argument("k must be 1 or more");
    }

    void update(const std::string &text) { counts_[text]++; }

    void merge(const MostCommon &other) {
        for (const auto &[text, count] : other.counts_)
            counts_[text] += count;
    }

    std::vector<std::pair<std::string, int64_t>> evaluate() const {
        std::vector<std::pair<std::string, int64_t>> top(
            std::min(counts_.size(), static_cast<size_t>(wanted_)));
        std::partial_sort_copy(counts_.begin(), counts_.end(), top.begin(), top.end(),
                               [](const auto &a, const auto &b) {
                                   return a.second != b.second ? a.second > b.second
                                                               : a.first < b.first;
                               });
        return top;
    }

    template <class Archive> void fields(Archive &archive) { archive(counts_); }

  private:
    int64_t wanted_;
    std::unordered_map<std::string, int64_t> counts_;
};

static const rf_function most_common = rf::aggregate<MostCommon>(
    "most_common", "text STRING, k CONSTANT BIGINT", "ARRAY<STRUCT<text: STRING, count: BIGINT>>");
RF_PLUGIN(&most_common)
