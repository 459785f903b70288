#include <nlohmann/json.hpp>

#include "io/formats/matrix_writers.hpp"
#include "output/tsv.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"
#include "untwin/untwin.hpp"

namespace untwin {
namespace {

using testing::HasSubstr;

Counts view(const SparseCells& cells) {
    return {cells.gene_count, cells.offsets, cells.genes, cells.values};
}

Simulation example() {
    return simulate_capture({.cells = 300, .genes = 400, .types = 3, .depth = 1000});
}

TEST(Library, GivesEveryTableOfTheProgramAndItsReport) {
    const Simulation simulation = example();
    const Capture& capture = simulation.capture;
    const test::Scratch scratch;
    write_cellranger_h5(scratch / "cells.h5", capture, indices_of({0, 300}), {});
    const Frame halves{{"barcode", capture.barcodes},
                       {"sample", concatenated(Column::Texts(200, "a"), Column::Texts(100, "b"))}};
    const Column::Texts genes(capture.gene_names.begin(), capture.gene_names.begin() + 200);
    ASSERT_EQ(test::run_untwin({"call", scratch / "cells.h5", "-o", scratch / "out", "--samples",
                                scratch.write("halves.tsv", tsv_text(halves)), "--markers",
                                scratch.write("genes.tsv", tsv_text({{"gene", genes}})), "--full",
                                scratch / "cells.h5", "--min-unique", "2", "--only50"})
                  .status,
              0);

    const SparseCells cells = capture.cells.unpacked();
    auto counts = std::make_shared<Counts>(view(cells));
    counts->barcodes = capture.barcodes;
    counts->feature_names = capture.gene_names;
    const Doublets doublets = call_doublets(*counts, {.options = {{"samples", halves},
                                                                  {"markers", genes},
                                                                  {"full", counts},
                                                                  {"min_unique", 2.0},
                                                                  {"only50", true}}});
    EXPECT_THAT(doublets.table_names(), testing::IsSupersetOf({"calls", "deconvolution", "markers", "merges",
                                                               "unique_genes", "doublet_clusters"}));
    for (const auto& name : doublets.table_names())
        EXPECT_EQ(tsv_text(doublets.table(name)), test::read_file(scratch / ("out/" + name + ".tsv")))
            << name;
    const auto theirs = nlohmann::json::parse(test::read_file(scratch / "out/summary.json"));
    const auto ours = nlohmann::json::parse(doublets.summary());
    EXPECT_EQ(ours["samples"], theirs["samples"]);
    EXPECT_EQ(ours["input"]["checksum"], theirs["input"]["checksum"]);
    EXPECT_THAT(doublets.report(), HasSubstr("data-cells-1"));
    EXPECT_EQ(doublets.cell_columns().front().name, "untwin_sample");
    const auto scores = test::Tsv(scratch / "out/calls.tsv").column("doublet_score");
    ASSERT_EQ(doublets.cells.size(), 300);
    for (std::size_t cell = 0; cell < 300; ++cell)
        EXPECT_EQ(doublets.cells[cell].score, std::strtof(scores[cell].c_str(), nullptr));
}

TEST(LibraryOnRanks, GivesEachRankItsCellsCallsHoweverTheyAreSplit) {
    const Comm& comm = test::world();
    if (comm.size() == 1) GTEST_SKIP() << "runs under mpirun";
    const Simulation simulation = example();
    std::vector<std::string> clusters;
    for (std::size_t cell = 0; cell < 300; ++cell) clusters.emplace_back(simulation.truth.cluster.of(cell));
    const SparseCells whole = simulation.capture.cells.unpacked();
    Counts all = view(whole);
    all.clusters = clusters;
    const Doublets alone = call_doublets(all);

    const Range mine = comm.rank() == 0 ? Range{0, 40} : comm.rank() == 2 ? Range{40, 300} : Range{40, 40};
    const SparseCells cells = select_cells(simulation.capture.cells, indices_of(mine));
    Counts part = view(cells);
    part.clusters = all.clusters.subspan(mine.begin, mine.size());
    const Doublets shared = call_doublets(part, MPI_COMM_WORLD);
    ASSERT_EQ(shared.cells.size(), mine.size());
    const auto checksum = [](const Doublets& doublets) {
        return nlohmann::json::parse(doublets.summary())["input"]["checksum"];
    };
    EXPECT_EQ(checksum(shared), checksum(alone));
    EXPECT_EQ(shared.estimated_rate, alone.estimated_rate);
    for (std::size_t at = 0; at < mine.size(); ++at) {
        EXPECT_EQ(shared.cells[at].score, alone.cells[mine.begin + at].score);
        EXPECT_EQ(shared.cells[at].cluster, clusters[mine.begin + at]);
    }
}

TEST(LibraryOnRanks, ThrowsOnAllRanksWhatOneRankMeets) {
    const Comm& comm = test::world();
    if (comm.size() == 1) GTEST_SKIP() << "runs under mpirun";
    SparseCells cells = select_cells(example().capture.cells, indices_of(comm.share(300)));
    EXPECT_THROW(
        (void)call_doublets(view(cells), MPI_COMM_WORLD, {.cancelled = [&] { return comm.is_last(); }}),
        Cancelled);
    if (comm.is_last()) cells.genes.back() = 400;
    EXPECT_THAT(test::input_error_of([&] { (void)call_doublets(view(cells), MPI_COMM_WORLD); }),
                HasSubstr("cell '299': one of its indices"));
}

TEST(Library, RefusesWhatIsNoMatrixOfCounts) {
    const auto error_of = [](const std::vector<std::uint64_t>& offsets,
                             const std::vector<std::uint32_t>& genes, const std::vector<float>& values) {
        return test::input_error_of([&] { static_cast<void>(call_doublets({3, offsets, genes, values})); });
    };
    EXPECT_THAT(error_of({0, 2, 1}, {0}, {1}), HasSubstr("never fall"));
    EXPECT_THAT(error_of({0, 2}, {0}, {1}), HasSubstr("last offset"));
    EXPECT_THAT(error_of({0, 1}, {3}, {1}), HasSubstr("one of its indices is out of range for 3 genes"));
    EXPECT_THAT(error_of({0, 1}, {0}, {-1}), HasSubstr("negative"));
}

}  // namespace
}  // namespace untwin
