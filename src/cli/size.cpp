#include <fmt/format.h>

#include "untwin/cli/command.hpp"
#include "untwin/pipeline/cohort_plan.hpp"

namespace untwin {
namespace {

class Size final : public Command {
public:
    [[nodiscard]] Description description() const override {
        return {"size", "INPUT", "Estimate a call's memory and time without reading the values"};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        add_layer_option(add_group(groups, "Input"), read_.layer);
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        invocation.comm.on_root([&] {
            const MatrixSize size = survey_input(invocation.operands.front(), read_);
            fmt::print(R"({{"cells": {}, "genes": {}, "nonzeros": {}, "exact": {}, "memory_bytes": {}, )"
                       R"("core_seconds": {:.1f}}})"
                       "\n",
                       size.cells, size.genes, size.nonzeros, size.exact, memory_needed(size),
                       core_seconds_needed(size));
        });
        return exit_done;
    }

private:
    ReadOptions read_;
};

const bool registered = register_command<Size>();

}  // namespace
}  // namespace untwin
