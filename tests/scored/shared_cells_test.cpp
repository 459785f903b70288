#include "methods/scored/input/shared_cells.hpp"

#include "simulate/add_doublets.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

TEST(SharedCells, AreTheParentsOfAddedDoubletsAndNoOthers) {
    const Capture given =
        simulate_capture({.cells = 300, .genes = 100, .types = 2, .depth = 600, .peaks = 30000}).capture;
    const auto [capture, truth] = add_doublets(given, {}, {}, {.weights = {}, .yield = 0.8});
    const auto found = scoring::shared_cells(capture.others.cells, given.others.cells.unpacked());
    ASSERT_EQ(found.size(), 326U);
    for (std::size_t droplet = 0; droplet < found.size(); ++droplet) {
        EXPECT_EQ(found[droplet].empty(), !truth.is_doublet(droplet)) << droplet;
        for (const CellId cell : found[droplet])
            EXPECT_THAT(std::string(truth.parents.of(droplet)), testing::HasSubstr(given.barcodes[cell]));
    }
}

}  // namespace
}  // namespace untwin
