#include "base/ranks/schedule.hpp"

#include <atomic>

#include "base/packing.hpp"
#include "base/parallel.hpp"

#include "numeric/cells/labels.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

using Sizes = std::vector<std::size_t>;
using testing::ElementsAre;

std::vector<Round> deal(const Sizes& cells, std::size_t ranks, std::size_t rank_cells = 1'000'000) {
    const auto all = indices_of({0, cells.size()});
    return deal_captures({all.begin(), all.end()}, cells, ranks, rank_cells);
}

TEST(Schedule, EachCaptureIsDealtOnceToAGroupThatHoldsIt) {
    Rng rng(1, "schedule");
    for (int trial = 0; trial < 300; ++trial) {
        Sizes cells(1 + rng.below(60));
        for (std::size_t& count : cells) count = rng.below(rng.below(10) == 0 ? 200'000 : 10'000);
        const std::size_t ranks = 1 + rng.below(20);
        const std::size_t rank_cells = 5000 + rng.below(50'000);
        Sizes dealt(cells.size());
        for (const Round& round : deal(cells, ranks, rank_cells)) {
            ASSERT_EQ(round.captures.size(), group_of(ranks - 1, round.group_size, ranks) + 1);
            for (const Sizes& of_group : round.captures) {
                for (const std::size_t capture : of_group) {
                    ++dealt[capture];
                    EXPECT_TRUE(round.group_size == ranks || cells[capture] <= round.group_size * rank_cells);
                }
            }
        }
        EXPECT_EQ(dealt, Sizes(cells.size(), 1));
    }
}

TEST(Schedule, RanksTakeWholeCapturesUnlessSomeWouldStandIdle) {
    for (const Round& round : deal(Sizes(200, 5000), 4)) {
        EXPECT_EQ(round.group_size, 1U);
        EXPECT_THAT(round.captures, testing::Each(testing::SizeIs(round.captures[0].size())));
    }
    const auto few = deal({5000, 5000}, 8);
    ASSERT_EQ(few.size(), 1U);
    EXPECT_EQ(few[0].group_size, 4U);
    EXPECT_THAT(few[0].captures, ElementsAre(Sizes{0}, Sizes{1}));
    const auto uneven = deal({2000, 90'000, 2000}, 2);
    EXPECT_THAT(uneven.front().captures, ElementsAre(Sizes{1}));
    EXPECT_THAT(uneven.back().captures, ElementsAre(Sizes{0}, Sizes{2}));
}

TEST(SideBySide, JobsRunAtOnceAndIdleThreadsHelpWithTheirLoops) {
    set_thread_count(3);
    std::atomic<int> jobs = 0;
    std::atomic<int> helpers = 0;
    // Each waits for the others, so it would hang if they took turns.
    side_by_side(2, [&](std::size_t job) {
        for (++jobs; jobs < 2;) continue;
        parallel_for(job == 0 ? 3 : 0, [&](std::size_t /*item*/) {
            for (++helpers; helpers < 3;) continue;
        });
    });
    EXPECT_EQ(helpers, 3);
    EXPECT_EQ(thread_count(), 3U);
}

TEST(SideBySide, AFailureOfTheFirstJobEndsTheOthers) {
    set_thread_count(2);
    const auto job = [](std::size_t index) {
        if (index == 0) throw InputError("the first");
        while (true) parallel_for(1, [](std::size_t /*item*/) {});
    };
    EXPECT_EQ(test::input_error_of([&] { side_by_side(2, job); }), "the first");
}

struct Nested {
    std::string name;
    std::optional<Labels> present;
    std::optional<Labels> absent;
    std::vector<std::pair<std::string, int>> pairs;
    std::variant<std::vector<double>, std::vector<std::optional<bool>>> either;
    Range range;

    bool operator==(const Nested&) const = default;
};

TEST(Packing, AStructComesBackWithAllItsMembers) {
    const Nested original{
        "é", Labels{{"a", ""}, {1, -1}}, {}, {{"x", 3}}, std::vector<std::optional<bool>>{true, {}}, {2, 9}};
    Nested value = original;
    const std::string bytes = packed(value);
    EXPECT_EQ(value, original);
    EXPECT_EQ(unpacked<Nested>(bytes), original);
    EXPECT_THROW(static_cast<void>(unpacked<Nested>(bytes.substr(0, bytes.size() - 1))), std::length_error);
}

}  // namespace
}  // namespace untwin
