#include "data/cell_flags.hpp"

#include <cmath>
#include <limits>

#include "data/limits.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

TEST(CellFlags, ShowOneOddValueWhereverItStands) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const auto genes = indices_of({0, 70});
    for (const float value :
         {1.0F, 0.0F, -0.0F, -2.0F, 0.5F, -1.5F, 1e-40F, 8388607.5F, 8388609.0F, 1e15F, -1e15F, 1e30F, -1e30F,
          static_cast<float>(least_large), infinity, -infinity, std::nanf(""), -std::nanf("")}) {
        for (const std::size_t place : {0, 17, 69}) {
            SCOPED_TRACE(testing::Message() << value << " at " << place);
            std::vector<float> values(genes.size(), 3);
            values[place] = value;
            test::for_each_instruction_set([&] {
                const CellFlags flags = flags_of({genes, values});
                EXPECT_FALSE(flags.out_of_order);
                EXPECT_EQ(flags.zero, value == 0);
                EXPECT_EQ(flags.excessive, std::isnan(value) || std::abs(value) > 1e15F);
                if (flags.excessive) return;
                EXPECT_EQ(flags.negative, value < 0);
                EXPECT_EQ(flags.fractional, value != std::floor(value));
                EXPECT_EQ(flags.large, value >= static_cast<float>(least_large));
            });
        }
    }
}

}  // namespace
}  // namespace untwin
