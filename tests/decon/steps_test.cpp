#include <cmath>
#include <numeric>

#include "base/distributions.hpp"
#include "base/order.hpp"
#include "methods/decon/cell_pairs.hpp"
#include "methods/decon/consensus.hpp"
#include "methods/decon/merge.hpp"
#include "methods/decon/remove.hpp"
#include "methods/decon/rescue.hpp"
#include "methods/decon/survey.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

Labels round_robin(std::size_t cells, std::size_t clusters) {
    std::vector<std::string> names;
    for (std::size_t cell = 0; cell < cells; ++cell) names.push_back(std::to_string(cell % clusters));
    return Labels::from_texts(names);
}

Table<double> random_references(Rng& rng, std::size_t count, std::size_t genes) {
    Table<double> references(count, genes);
    for (double& value : references.values()) value = rng.normal();
    for (std::size_t row = 0; row < count; ++row) standardise(references.row(row));
    return references;
}

TEST(ReferencesOnRanks, AreTheMeansAndMediansOfTheirCells) {
    Rng rng(1, "test");
    auto values = test::random_counts(rng, 32, 5, 0.7);
    for (float& value : values.values()) value = value > 6 ? 6.5F - value : value;
    const Shard shard = test::share_out(test::to_sparse(values));
    for (const Centre centre : {Centre::centroid, Centre::medoid}) {
        const auto found = ReferenceMaker(shard, round_robin(32, 3), centre).standardised({{0, 2}, {1}});
        std::vector<double> expected;
        for (std::size_t gene = 0; gene < 5; ++gene) {
            std::vector<double> members;
            double sum = 0;
            for (std::size_t cell = 0; cell < 32; ++cell) {
                if (cell % 3 != 1) sum += members.emplace_back(values(cell, gene));
            }
            expected.push_back(centre == Centre::medoid ? median(members)
                                                        : sum / static_cast<double>(members.size()));
        }
        standardise(expected);
        for (std::size_t gene = 0; gene < 5; ++gene) EXPECT_NEAR(found(0, gene), expected[gene], 1e-12);
    }
}

TEST(SurveyOnRanks, ExaminesTheCellsThatItsSeedChooses) {
    Rng rng(1, "test");
    const Shard shard = test::share_out(test::to_sparse(test::random_counts(rng, 4500, 20, 0.7)));
    const Labels clusters = round_robin(4500, 2);
    ReferenceMaker references(shard, clusters, Centre::centroid);
    const auto examined = survey_merges(shard, clusters, references, {{{{0, 1}}, 0, 1}}, {.seed = 7}).cells;
    EXPECT_THAT(examined, testing::SizeIs(4000));
    EXPECT_EQ(examined, surveyed_cells(4500, 7));
    EXPECT_NE(examined, surveyed_cells(4500, 8));
}

TEST(Merges, TheTypicalRhoGivesItsMergeWhereOnlySomeCutoffsAreTried) {
    Rng rng(1, "test");
    Merge unmerged{std::vector<std::int32_t>(70)};
    std::iota(unmerged.reference_of.begin(), unmerged.reference_of.end(), 0);
    const ClusterMerger merger(correlations(random_references(rng, 70, 5)), unmerged);
    const auto merges = merger.distinct_merges();
    EXPECT_GT(merges.size(), 5U);
    for (const MergeRange& range : merges) EXPECT_EQ(merger.merge_at(range.typical_rho()), range.merge);
}

TEST(Merges, EachRangeOfRhoGivesItsMerge) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        Rng rng(seed, "test");
        const ClusterMerger merger(correlations(random_references(rng, 6, 9)), {{0, 1, -1, 2, 3, 4, 5}});
        const auto merges = merger.distinct_merges();
        EXPECT_EQ(merges.front().merge.references(), 6);
        EXPECT_EQ(merger.merge_at(merges.back().rho_from - 1e-9).references(), 1);
        for (const MergeRange& range : merges) {
            EXPECT_EQ(range.merge.reference_of[2], -1);
            for (const double rho : {range.rho_from + 1e-9, range.typical_rho(), range.rho_to - 1e-9})
                EXPECT_EQ(merger.merge_at(rho), range.merge);
        }
    }
}

TEST(Deconvolution, OfAMixEqualsThatOfTheCellBuiltFromIt) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        Rng rng(seed, "test");
        const auto references = random_references(rng, 2 + rng.below(20), 60);
        const Deconvolver model(references);
        auto values = test::random_counts(rng, 3, 60, 0.5);
        for (std::size_t gene = 0; gene < 60; ++gene)
            values(2, gene) = 0.7F * values(0, gene) + 0.3F * values(1, gene);
        const SparseCells cells = test::to_sparse(values);
        const CellSummaries summaries = summarise(cells.views(), references);
        CellPair pair{0, 1};
        multiply_pairs(cells.views(), cells.gene_count, {std::span(&pair, 1)});
        std::vector<Share> mixed(model.references());
        Deconvolver::Worker(model).mix(summaries[pair.first], summaries[pair.second], pair.product, 0.7,
                                       SimplexSolver::Start::afresh, mixed);
        const auto built = model.profiles(summaries);
        for (std::size_t at = 0; at < mixed.size(); ++at) EXPECT_NEAR(mixed[at], built(2, at), 1);
    }
}

TEST(CellPairs, HaveThePlainProductsOfTheirCellsInAnyBlock) {
    Rng rng(1, "test");
    // The widest cells take several blocks.
    for (const std::size_t genes : {1, 70, 9000}) {
        const auto values = test::random_counts(rng, 50, genes, 0.2);
        std::vector lists(2, std::vector<CellPair>(150));
        for (auto& list : lists) {
            for (CellPair& pair : list)
                pair = {static_cast<CellId>(rng.below(50)), static_cast<CellId>(rng.below(50)), -1};
        }
        multiply_pairs(test::to_sparse(values).views(), genes, {lists[0], lists[1]});
        for (const CellPair& pair : concatenated(lists[0], lists[1])) {
            const auto first = values.row(pair.first);
            EXPECT_EQ(pair.product,
                      std::inner_product(first.begin(), first.end(), values.row(pair.second).begin(), 0.0));
        }
    }
}

/// The ANOVA and Tukey's comparisons as the textbook writes them, for three singlet groups among six.
std::vector<UniqueGene> unique_by_the_book(const Table<float>& values, const Grouping& grouping) {
    const auto cells = static_cast<double>(values.rows());
    const double f = f_quantile(0.95, 5, cells - 6);
    const double q = studentized_range_quantile(0.95, 6, cells - 6);
    std::vector<UniqueGene> unique;
    for (std::uint32_t replicate = 0; replicate < grouping.groups.size(); ++replicate) {
        const auto& groups = grouping.groups[replicate];
        std::vector<double> sizes(6);
        for (const GroupId group : groups) ++sizes[group];
        for (GeneId gene = 0; gene < values.columns(); ++gene) {
            std::vector<double> means(6);
            double overall = 0;
            for (std::size_t cell = 0; cell < values.rows(); ++cell) {
                means[groups[cell]] += values(cell, gene) / sizes[groups[cell]];
                overall += values(cell, gene) / cells;
            }
            double between = 0;
            double within = 0;
            for (std::size_t cell = 0; cell < values.rows(); ++cell) {
                between += std::pow(means[groups[cell]] - overall, 2) / 5;
                within += std::pow(values(cell, gene) - means[groups[cell]], 2) / (cells - 6);
            }
            for (std::uint32_t group = 3; group < 6 && between > f * within; ++group) {
                const auto exceeds = [&](int singlet) {
                    return means[group] - means[singlet] >=
                           q * std::sqrt(within / 2 * (1 / sizes[group] + 1 / sizes[singlet]));
                };
                if (exceeds(0) && exceeds(1) && exceeds(2)) unique.push_back({replicate, group, gene});
            }
        }
    }
    std::ranges::sort(unique);
    return unique;
}

TEST(RescueOnRanks, MatchesTheTextbookTestsByCellAndByGeneInAnyUnits) {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
        Rng rng(seed, "test");
        auto values = test::random_counts(rng, 180, 40, 0.6);
        Grouping all{std::vector(3, std::vector<GroupId>(180)), 3, 7};
        for (std::size_t cell = 0; cell < 180; ++cell) {
            for (auto& groups : all.groups)
                groups[cell] = static_cast<GroupId>(rng.uniform() < 0.1 ? rng.below(6) : cell % 6);
            for (std::size_t gene = 0; gene < 40; ++gene) {
                if (cell % 6 == gene % 6) values(cell, gene) += 0.2F * static_cast<float>(gene);
                values(cell, gene) *= gene % 2 == 0 ? 1e-4F : 1e5F;
            }
        }
        const auto expected = unique_by_the_book(values, all);
        ASSERT_GT(expected.size(), 10);

        const Shard shard = test::share_out(test::to_sparse(values));
        Grouping mine = all;
        for (std::size_t replicate = 0; replicate < 3; ++replicate) {
            const auto groups = shard.mine(all.groups[replicate]);
            mine.groups[replicate].assign(groups.begin(), groups.end());
        }
        auto by_cell = find_unique_genes({shard, {}}, mine);
        std::ranges::sort(by_cell);
        EXPECT_EQ(by_cell, expected);

        // So many genes take several slabs.
        constexpr GeneId spacing = 20'000;
        SparseCells wide = test::to_sparse(values);
        wide.gene_count *= spacing;
        for (GeneId& gene : wide.genes) gene *= spacing;
        auto in_slabs = find_unique_genes({test::share_out(wide), {}}, mine);
        for (UniqueGene& unique : in_slabs) unique.gene /= spacing;
        std::ranges::sort(in_slabs);
        EXPECT_EQ(in_slabs, expected);

        const auto columns = indices_of({0, 180});
        auto by_gene =
            GeneRowTester(all, all.tests(Comm()), std::vector<std::int64_t>(columns.begin(), columns.end()))
                .test(test::to_sparse(transposed(values)), {});
        std::ranges::sort(by_gene);
        EXPECT_EQ(by_gene, expected);
    }
}

TEST(Matching, GivesEachReplicateTheLikestOfItsOwnCandidates) {
    constexpr std::size_t replicates = 7;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        Rng rng(seed, "test");
        const std::size_t references = 2 + rng.below(6);
        const std::size_t rows = 1 + rng.below(30);
        const std::size_t draws = 1 + rng.below(40);
        const auto random_profiles = [&](std::size_t count) {
            Table<double> profiles(count, references);
            for (double& percent : profiles.values())
                percent = 100 * rng.uniform() / static_cast<double>(references);
            return profiles;
        };
        const Table<double> clusters = random_profiles(references);
        const Table<double> usual = random_profiles(rows);
        Table<double> synthetic = random_profiles(draws * rows);
        for (std::size_t at = 0; at < synthetic.values().size(); ++at)
            synthetic.values()[at] =
                0.1 * synthetic.values()[at] + 0.9 * usual.values()[at % usual.values().size()];
        Table<std::uint32_t> draw_of(rows, replicates);
        for (auto& draw : draw_of.values()) draw = static_cast<std::uint32_t>(rng.below(draws));
        Table<Share> cells(50, references);
        for (Share& share : cells.values()) share = static_cast<Share>(rng.below(10000 / references));

        const auto best = ProfileMatcher(cells).best(clusters, synthetic, draw_of);
        for (std::size_t item = 0; item < replicates * cells.rows(); ++item) {
            const std::size_t replicate = item % replicates;
            const auto cell = cells.row(item / replicates);
            std::vector<double> likeness;
            for (std::size_t cluster = 0; cluster < references; ++cluster)
                likeness.push_back(similarity(cell, clusters.row(cluster)));
            for (std::size_t row = 0; row < rows; ++row)
                likeness.push_back(similarity(cell, synthetic.row(draw_of(row, replicate) * rows + row)));
            ASSERT_NEAR(likeness[best[replicate][item / replicates]], std::ranges::max(likeness),
                        references > 2 ? 1e-6 : 1e-3);
        }
    }
}

TEST(Consensus, CountsFlagsBeforeAndAfterRescue) {
    const Grouping grouping{{{0, 2}, {0, 3}, {0, 3}}, 2, 4};
    const std::vector<UniqueGene> unique{{0, 2, 5}, {1, 3, 5}, {1, 3, 6}};
    const auto votes = count_votes(grouping, rescued_groups(grouping, unique, 2));
    EXPECT_THAT(votes, testing::ElementsAre(testing::FieldsAre(0, 0, 0, 0), testing::FieldsAre(3, 2, 3, 3)));
    // The set that it matched most often is not the one that kept it.
    const std::vector<UniqueGene> of_other{{0, 2, 5}, {0, 2, 6}};
    EXPECT_THAT(count_votes(grouping, rescued_groups(grouping, of_other, 2))[1],
                testing::FieldsAre(3, 2, 3, 2));
}

}  // namespace
}  // namespace untwin
