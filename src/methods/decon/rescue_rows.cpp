#include <algorithm>

#include "methods/decon/rescue.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {

GeneRowTester::GeneRowTester(const Grouping& grouping, std::vector<UniqueGeneTest> tests,
                             std::span<const std::int64_t> cell_of_column)
    : tests_(std::move(tests)),
      group_count_(grouping.group_count),
      groups_(cell_of_column.size(), tests_.size()),
      kinds_(cell_of_column.size(), Column::unused) {
    for (std::size_t column = 0; column < kinds_.size(); ++column) {
        if (cell_of_column[column] < 0) continue;
        const auto groups = groups_.row(column);
        for (std::size_t replicate = 0; replicate < groups.size(); ++replicate)
            groups[replicate] = grouping.groups[replicate][cell_of_column[column]];
        kinds_[column] = std::ranges::adjacent_find(groups, std::not_equal_to()) == groups.end()
                             ? Column::steady
                             : Column::moving;
    }
}

std::vector<UniqueGene> GeneRowTester::test(const SparseCells& rows, std::span<const double> totals) const {
    std::vector<UniqueGene> unique;
    std::vector<float> values;
    // Most cells are in the same group in every replicate, and are added once.
    std::vector<double> steady(group_count_);
    Table<double> moving(tests_.size(), group_count_);
    std::vector<double> sums(group_count_);
    std::vector<GroupId> unique_to;
    for (GeneId gene = 0; gene < rows.size(); ++gene) {
        const CellView row = rows[gene];
        if (row.size() == 0) continue;
        values.assign(row.values.begin(), row.values.end());
        if (!totals.empty()) {
            for (std::size_t at = 0; at < row.size(); ++at)
                values[at] /= static_cast<float>(totals[row.genes[at]]);
            scaled_log1p(values, Expression::usual_molecules, values);
        }
        double squares = 0;
        for (std::size_t at = 0; at < row.size(); ++at) {
            const Column kind = kinds_[row.genes[at]];
            if (kind == Column::unused) continue;
            const double value = values[at];
            const auto groups = groups_.row(row.genes[at]);
            squares += value * value;
            if (kind == Column::steady) {
                steady[groups[0]] += value;
            } else {
                for (std::size_t replicate = 0; replicate < groups.size(); ++replicate)
                    moving(replicate, groups[replicate]) += value;
            }
        }
        for (std::uint32_t replicate = 0; replicate < tests_.size(); ++replicate) {
            const UniqueGeneTest& test = tests_[replicate];
            if (!test.applies()) continue;
            double* sum = sums.data();
            for (const GroupId group : test.groups())
                *sum++ = steady[group] + std::exchange(moving(replicate, group), 0);
            unique_to.clear();
            test.apply(sums, squares, unique_to);
            for (const GroupId group : unique_to) unique.push_back({replicate, group, gene});
        }
        std::ranges::fill(steady, 0);
    }
    return unique;
}

}  // namespace untwin
