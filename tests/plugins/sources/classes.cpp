// Classes that try what rankfold.hpp promises.
#include <array>
#include <cstdio>
#include <deque>
#include <map>
#include <queue>
#include <rankfold.hpp>
#include <set>
#include <vector>

struct Range {
    double least = 1e300, greatest = -1e300;
    void update(double x) { merge({x, x}); }
    void merge(const Range &other) {
        *this = {std::min(least, other.least), std::max(greatest, other.greatest)};
    }
    std::optional<std::tuple<double, double>> evaluate() const {
        return least <= greatest ? std::optional(std::tuple(least, greatest)) : std::nullopt;
    }
};

// Keeps its numbers in every kind of member that can travel, and counts them in each.
struct Kinds {
    std::map<std::string, std::vector<std::optional<int64_t>>> by_text;
    std::multiset<std::pair<int64_t, std::string>> pairs;
    std::priority_queue<int64_t> heap;
    std::deque<std::array<int64_t, 2>> queue;
    std::vector<bool> signs;

    void update(std::string_view text, std::optional<int64_t> number) {
        by_text[std::string(text)].push_back(number);
        pairs.emplace(number.value_or(0), text);
        heap.push(number.value_or(0));
        queue.push_back({number.value_or(0), 1});
        signs.push_back(number > 0);
    }
    void merge(const Kinds &other) {
        for (const auto &[text, numbers] : other.by_text)
            for (auto number : numbers)
                update(text, number);
    }
    std::map<std::string, int64_t> evaluate() {
        std::map<std::string, int64_t> counts{{"pairs", pairs.size()},
                                              {"top", heap.empty() ? 0 : heap.top()}};
        for (size_t i = 0; i < signs.size(); i++)
            counts["positive"] += signs[i] * queue[i][1];
        for (const auto &entry : by_text)
            for (auto number : entry.second)
                counts["nulls"] += !number;
        return counts;
    }
    template <class Archive> void fields(Archive &archive) {
        archive(by_text, pairs, heap, queue, signs);
    }
};

// Adds a line to $LIVES when it is made, and when it is destroyed.
struct Mortal {
    std::string text;
    Mortal() { note("made"); }
    ~Mortal() { note("destroyed"); }
    static void note(const char *event) {
        if (FILE *lives = getenv("LIVES") ? fopen(getenv("LIVES"), "a") : nullptr) {
            fprintf(lives, "%s\n", event);
            fclose(lives);
        }
    }
    void update(int64_t bytes) {
        if (bytes < 0)
            throw std::domain_error("a negative size");
        text.append(bytes, 'x');
    }
    void merge(const Mortal &other) {
        if (other.text.size() == 13)
            throw 13;
        text += other.text;
    }
    size_t evaluate() { return text.size(); }
    template <class Archive> void fields(Archive &archive) { archive(text); }
};

struct Forgetful {
    std::vector<int64_t> numbers;
    int64_t count = 0;
    void update(int64_t number) { numbers.push_back(number), count++; }
    void merge(const Forgetful &other) { count += other.count; }
    int64_t evaluate() { return count; }
    template <class Archive> void fields(Archive &archive) { archive(numbers); }
};

static const rf_function range =
    rf::aggregate<Range>("span", "x DOUBLE", "STRUCT<least: DOUBLE, greatest: DOUBLE>");
static const rf_function mistyped =
    rf::aggregate<Range>("mistyped", "n BIGINT", "STRUCT<a: DOUBLE, b: DOUBLE>");
static const rf_function misreturned = rf::aggregate<Range>("misreturned", "x DOUBLE", "STRING");
static const rf_function kinds =
    rf::aggregate<Kinds>("kinds", "s STRING, n BIGINT", "MAP<STRING, BIGINT>", RF_SEES_NULLS);
static const rf_function mortal = rf::aggregate<Mortal>("mortal", "bytes BIGINT", "BIGINT");
static const rf_function forgetful = rf::aggregate<Forgetful>("forgetful", "n BIGINT", "BIGINT");
RF_PLUGIN(&range, &mistyped, &misreturned, &kinds, &mortal, &forgetful)
