#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/capture.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Texts = std::vector<std::string>;

class EvidenceOfACall : public testing::Test {
protected:
    static void SetUpTestSuite() {
        scratch = std::make_unique<test::Scratch>();
        const auto made = test::run_untwin({"simulate",
                                            "--cells",
                                            "900",
                                            "--genes",
                                            "600",
                                            "--types",
                                            "3",
                                            "--depth",
                                            "800",
                                            "--doublet-rate",
                                            "0.15",
                                            "--transitional",
                                            "0",
                                            "--tags",
                                            "4",
                                            "--antibodies",
                                            "20",
                                            "--peaks",
                                            "12000",
                                            "-o",
                                            *scratch / "all.h5"});
        ASSERT_EQ(made.status, 0) << made.err;
    }
    static void TearDownTestSuite() { scratch.reset(); }

    struct Run {
        test::Outcome outcome;
        std::string folder;

        [[nodiscard]] test::Tsv calls() const { return test::Tsv(folder + "/calls.tsv"); }
        [[nodiscard]] nlohmann::json summary() const {
            return nlohmann::json::parse(test::read_file(folder + "/summary.json"));
        }
        [[nodiscard]] Texts new_columns() const {
            const Texts header = calls().header;
            return {std::ranges::find(header, "rescued_group") + 1, header.end()};
        }
    };

    static Run attempt(const Texts& options, const std::string& input = "all.h5", int ranks = 1) {
        static int runs = 0;
        const std::string folder = *scratch / fmt::format("run{}", ++runs);
        return {test::run_untwin(
                    concatenated(Texts{"call", *scratch / input, "-o", folder, "--replicates", "4"}, options),
                    ranks),
                folder};
    }

    static Run call(const Texts& options, const std::string& input = "all.h5", int ranks = 1) {
        Run run = attempt(options, input, ranks);
        EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
        return run;
    }

    static std::string refusal(const Texts& options, const std::string& input = "all.h5", int ranks = 1) {
        const Run run = attempt(options, input, ranks);
        EXPECT_EQ(run.outcome.status, 2) << run.outcome.err;
        return run.outcome.err;
    }

    static test::Tsv truth() { return test::Tsv(*scratch / "all.truth.tsv"); }

    static double f1_of(const Run& run) {
        const Texts called = run.calls().column("predicted_doublet");
        const Texts labels = truth().column("label");
        double hits = 0;
        for (std::size_t cell = 0; cell < labels.size(); ++cell)
            hits += called[cell] == "TRUE" && labels[cell] == "doublet" ? 1 : 0;
        return 2 * hits /
               static_cast<double>(std::ranges::count(called, "TRUE") +
                                   std::ranges::count(labels, "doublet"));
    }

    /// The tags as a table of text, with the cells in reverse order and a row of unmapped reads.
    static std::string write_tags(const std::string& name, const std::string& prefix, double scale = 1) {
        const Capture capture = read_capture(*scratch / "all.h5", {}, Comm());
        const SparseCells others = capture.others.cells.unpacked();
        std::string text = "tag";
        for (std::size_t cell = 900; cell-- > 0;) text += ',' + capture.barcodes[cell];
        for (GeneId tag = 0; tag < 5; ++tag) {
            text += tag < 4 ? fmt::format("\n{}{}", prefix, tag + 1) : "\nunmapped";
            for (std::size_t cell = 900; cell-- > 0;) {
                const CellView counts = others[cell];
                const auto at = std::ranges::find(counts.genes, 20 + tag) - counts.genes.begin();
                const double count = at < std::ssize(counts.genes) ? counts.values[at] : 0;
                text += fmt::format(",{}", scale == 1 ? count : scale * std::log1p(count) - 1);
            }
        }
        return scratch->write(name, text + '\n');
    }

    static inline std::unique_ptr<test::Scratch> scratch;
};

TEST_F(EvidenceOfACall, IsAllThatTheInputHasOnAnyRanks) {
    const Run all = call({"--write", "h5ad"});
    EXPECT_THAT(all.outcome.err, HasSubstr("the evidence used is 600 genes, 12000 peaks, 18 antibodies, 4 "
                                           "tags; left out: isotype controls (2)"));
    EXPECT_THAT(all.new_columns(), ElementsAre("donor", "donor2", "score_genes", "score_antibodies",
                                               "score_peaks", "score_tags"));
    EXPECT_EQ(all.summary()["evidence"], nlohmann::json({"genes", "antibodies", "peaks", "tags"}));
    EXPECT_EQ(test::read_file(call({}, "all.h5", 3).folder + "/calls.tsv"),
              test::read_file(all.folder + "/calls.tsv"));
    EXPECT_TRUE(read_capture(all.folder + "/calls.h5ad", {}, Comm()).columns.contains("donor2"));

    EXPECT_THAT(test::read_file(all.folder + "/methods.txt"), HasSubstr("sample tags"));

    const Run genes = call({"--evidence", "genes", "--no-report"});
    EXPECT_THAT(genes.new_columns(), testing::IsEmpty());
    EXPECT_GT(f1_of(all), f1_of(genes) + 0.05);

    const Texts donors = all.calls().column("donor");
    const Texts seconds = all.calls().column("donor2");
    const Texts called = all.calls().column("predicted_doublet");
    const Texts true_donors = truth().column("donor");
    std::size_t right = 0;
    for (std::size_t cell = 0; cell < 900; ++cell) {
        EXPECT_EQ(seconds[cell] != "NA", called[cell] == "TRUE" && donors[cell] != "NA");
        const bool two = seconds[cell] != "NA" && seconds[cell] != donors[cell];
        right += true_donors[cell] == (two ? "doublet" : donors[cell]) ? 1 : 0;
    }
    EXPECT_GT(right, 850);
}

TEST_F(EvidenceOfACall, TagsGiveOneResultWhereverTheyComeFrom) {
    const Run inside = call({"--evidence", "tags"});
    EXPECT_GT(f1_of(inside), 0.75);
    EXPECT_THAT(test::read_file(inside.folder + "/methods.txt"), HasSubstr("from its sample tags, and"));
    const Texts scores = inside.calls().column("doublet_score");
    const std::string file = write_tags("tags.csv", "sample");
    EXPECT_EQ(call({"--evidence", "tags", "--tags", file}, "all.h5", 2).calls().column("doublet_score"),
              scores);
    EXPECT_EQ(call({"--evidence", "tags", "--tags", "Hashtag1, hashtag2,Hashtag3,Hashtag4"})
                  .calls()
                  .column("doublet_score"),
              scores);

    // A matrix of tags alone is known by its names, by --tags or by --evidence.
    write_tags("named.csv", "Hashtag");
    Texts donors = inside.calls().column("donor");
    std::ranges::reverse(donors);
    EXPECT_EQ(call({"--write", "h5ad,singlets,nf-core,demuxafy"}, "named.csv").calls().column("donor"),
              donors);
    for (std::string& donor : donors) donor = donor == "NA" ? donor : "sample" + donor.substr(7);
    EXPECT_EQ(call({"--evidence", "tags"}, "tags.csv", 2).calls().column("donor"), donors);
    EXPECT_EQ(call({"--tags", "sample1,sample2,sample3,sample4"}, "tags.csv").calls().column("donor"),
              donors);
}

TEST_F(EvidenceOfACall, ATablesDoubletsAreCalledAndSoArePairsOfOneDonor) {
    const Run run = call({"--evidence", "genes,donors", "--donors", *scratch / "all.truth.tsv"});
    EXPECT_THAT(run.new_columns(), ElementsAre("donor", "donor2", "score_genes", "score_donors"));
    const Texts called = run.calls().column("predicted_doublet");
    const Texts donors = truth().column("donor");
    const Texts kinds = truth().column("kind");
    std::vector<bool> unseen;
    for (std::size_t cell = 0; cell < 900; ++cell) {
        EXPECT_TRUE(donors[cell] != "doublet" || called[cell] == "TRUE");
        if (donors[cell] != "doublet" && kinds[cell] == "heterotypic")
            unseen.push_back(called[cell] == "TRUE");
    }
    EXPECT_GT(2 * std::ranges::count(unseen, true), std::ssize(unseen));
    EXPECT_NEAR(run.summary()["samples"][0]["estimated_rate"].get<double>(), 0.15, 0.03);
}

TEST_F(EvidenceOfACall, TagsShowTheDoubletsOfADonorWhomTheyDivide) {
    // Two tags to each donor: genotypes see no pair of tags 1 and 2, or of 3 and 4.
    const test::Tsv tags = call({"--evidence", "tags", "--no-report"}).calls();
    const Texts firsts = tags.column("donor");
    const Texts seconds = tags.column("donor2");
    const auto donor_of = [](const std::string& tag) {
        return tag == "NA" ? "NA" : tag < "Hashtag3" ? "ann" : "bo";
    };
    std::string table = "barcode,donor,donor2\n";
    for (std::size_t cell = 0; cell < 900; ++cell)
        table +=
            fmt::format("{},{},{}\n", tags.rows[cell][0], donor_of(firsts[cell]), donor_of(seconds[cell]));
    const std::string path = scratch->write("genotypes.csv", table);
    const Run both = call({"--evidence", "tags,donors", "--donors", path});
    EXPECT_THAT(both.new_columns(),
                ElementsAre("donor", "donor2", "tag", "tag2", "score_tags", "score_donors"));
    EXPECT_GT(f1_of(both), f1_of(call({"--evidence", "donors", "--donors", path})) + 0.1);
}

TEST_F(EvidenceOfACall, PeaksAloneAreClusteredAndCalled) {
    const Run run = call({"--evidence", "peaks"});
    EXPECT_GT(f1_of(run), 0.5);
    EXPECT_THAT(run.calls().column("cluster"), Not(Contains("NA")));
    EXPECT_THAT(run.calls().column("decon_doublet"), Each("NA"));
    EXPECT_THAT(run.calls().column("note"), Each(""));
}

TEST_F(EvidenceOfACall, ACohortsSheetTakesTheOptions) {
    write_tags("tags.csv", "sample");
    const std::string sheet = scratch->write("sheet.tsv",
                                             "sample\tpath\tevidence\ttags\tdonors\n"
                                             "one\tall.h5\ttags\ttags.csv\t\n"
                                             "two\tall.h5\ttags,donors\tHashtag1,Hashtag2\tall.truth.tsv\n");
    const auto outcome = test::run_untwin({"cohort", sheet, "-o", *scratch / "cohort"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(test::Tsv(*scratch / "cohort/one/calls.tsv").column("donor"), Contains("sample3"));
    const test::Tsv two(*scratch / "cohort/two/calls.tsv");
    EXPECT_THAT(two.column("tag"), testing::AllOf(Contains("Hashtag2"), Not(Contains("Hashtag3"))));
    EXPECT_THAT(two.column("donor"), Contains("Hashtag3"));
}

TEST_F(EvidenceOfACall, BadInputIsRefusedWithItsCause) {
    EXPECT_THAT(refusal({"--tags", "Hashtag1,Hashtag9"}, "all.h5", 2),
                HasSubstr("'Hashtag9' is neither a file nor a feature"));
    EXPECT_THAT(refusal({"--donors", scratch->write("other.csv", "barcode,donor\nAAAA-1,a\nCCCC-1,b\n")},
                        "all.h5", 2),
                HasSubstr("give the table of this capture"));
    EXPECT_THAT(refusal({"--tags", write_tags("clr.csv", "sample", 0.5)}), HasSubstr("raw counts"));
    EXPECT_THAT(refusal({"--evidence", "genes,donors"}), HasSubstr("--donors"));
    EXPECT_THAT(refusal({"--evidence", "genes", "--tags", "Hashtag1"}), HasSubstr("add tags to --evidence"));
    EXPECT_THAT(refusal({"--evidence", "antibodies"}), HasSubstr("beside genes or peaks"));
    EXPECT_THAT(refusal({"--evidence", "tags", "--method", "doubletdecon"}), HasSubstr("genes alone"));
    write_tags("named.csv", "Hashtag");
    EXPECT_THAT(refusal({"--evidence", "genes"}, "named.csv"), HasSubstr("has no genes"));
}

}  // namespace
}  // namespace untwin
