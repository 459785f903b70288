#include "base/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>

namespace untwin {
namespace {

std::align_val_t alignment_for(std::size_t bytes) {
    return std::align_val_t{bytes >= huge_page ? huge_page : 64};
}

}  // namespace

void* allocate_bulk(std::size_t bytes) {
    void* memory = ::operator new(bytes, alignment_for(bytes));
    if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void release_bulk(void* memory, std::size_t bytes) noexcept {
    const auto page = static_cast<std::size_t>(getpagesize());
    if (std::align(page, page, memory, bytes) != nullptr) madvise(memory, bytes / page * page, MADV_DONTNEED);
}

void free_bulk(void* memory, std::size_t bytes) noexcept {
    ::operator delete(memory, alignment_for(bytes));
}

}  // namespace untwin
