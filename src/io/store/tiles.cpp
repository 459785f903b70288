#include "io/store/tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "io/store/byte_planes.hpp"

namespace untwin::io {
namespace {

using Byte = unsigned char;
using Corner = Tiles::Corner;

template <class To, class From>
To convert(From number) {
    constexpr To most = std::numeric_limits<To>::max();
    if constexpr (std::is_floating_point_v<To>) {
        return static_cast<To>(number);
    } else if constexpr (std::is_floating_point_v<From>) {
        const bool fits = number >= 0 && number < static_cast<From>(most) &&
                          static_cast<From>(static_cast<To>(number)) == number;
        return fits ? static_cast<To>(number) : most;
    } else {
        return std::in_range<To>(number) ? static_cast<To>(number) : most;
    }
}

template <class From, class To, std::size_t... byte>
void unshuffle(const Byte* __restrict bytes, std::size_t plane, std::size_t count, To* __restrict out,
               std::index_sequence<byte...> /*of an item*/) {
    using Bits = std::conditional_t<sizeof(From) == 8, std::uint64_t,
                                    std::conditional_t<sizeof(From) == 4, std::uint32_t, std::uint16_t>>;
    for (std::size_t at = 0; at < count; ++at) {
        const auto bits =
            static_cast<Bits>(((static_cast<Bits>(bytes[byte * plane + at]) << (8 * byte)) | ...));
        out[at] = convert<To>(std::bit_cast<From>(bits));
    }
}

template <class From, class To>
void unpack(Tiles::Stored stored, Range items, To* __restrict out) {
    const std::size_t count = items.size();
    if constexpr (sizeof(From) > 1) {
        if (stored.plane > 0) {
            const Byte* bytes = stored.bytes + items.begin;
            if constexpr (std::is_integral_v<From> && sizeof(From) > 2 && sizeof(To) == 4) {
                if (unshuffle_small({bytes, stored.plane}, sizeof(From), std::span(out, count))) return;
            }
            return unshuffle<From>(bytes, stored.plane, count, out, std::make_index_sequence<sizeof(From)>());
        }
    }
    const Byte* __restrict bytes = stored.bytes + items.begin * sizeof(From);
    for (std::size_t at = 0; at < count; ++at) {
        From number;
        std::memcpy(&number, bytes + at * sizeof(From), sizeof(From));
        out[at] = convert<To>(number);
    }
}

template <class To>
void unpack_as(ItemType type, Tiles::Stored stored, Range items, To* out, LargeValues large) {
    constexpr std::array by_type{
        unpack<std::uint8_t, To>,  unpack<std::int8_t, To>,   unpack<std::int16_t, To>,
        unpack<std::int32_t, To>,  unpack<std::int64_t, To>,  unpack<std::uint8_t, To>,
        unpack<std::uint16_t, To>, unpack<std::uint32_t, To>, unpack<std::uint64_t, To>,
        unpack<float, To>,         unpack<double, To>};
    const std::size_t index = static_cast<std::size_t>(type) - static_cast<std::size_t>(ItemType::boolean);
    if (large == LargeValues::rounded) return by_type[index](stored, items, out);
    std::vector<double> exact(items.size());
    unpack_as(type, stored, items, exact.data(), LargeValues::rounded);
    std::ranges::transform(exact, out, [&](double number) { return convert<To>(as_value(number, large)); });
}

std::unique_ptr<Tiles> tiles_of(const Element& array) {
    if (const std::size_t rank = array.shape().size(); rank < 1 || rank > 2)
        array.fail("is neither a list nor a matrix; export the file again");
    if (item_bytes(array.type("")) == 0) array.fail("does not hold numbers; export the file again");
    return array.tiles();
}

/// The tiles of length `size` that `items` touch.
Range tiles_over(Range items, std::size_t size) {
    return items.size() == 0 ? Range{} : Range{items.begin / size, divide_up(items.end, size)};
}

/// Those of `items` that lie in the tile of length `size` that begins at `first`.
Range part_in_tile(Range items, std::size_t first, std::size_t size) {
    return {std::max(items.begin, first), std::min(items.end, first + size)};
}

}  // namespace

NumberList::NumberList(Node list) : list_(std::move(list)), tiles_(tiles_of(*list_)) {}

template <class T>
void NumberList::read(Range range, T* out, LargeValues large) {
    const std::size_t size = tile_items();
    const Range tiles = tiles_over(range, size);
    // A thread fills a long stretch, so that two seldom wait for the same fresh page.
    const std::size_t grain = std::clamp<std::size_t>(tiles.size() / thread_count() / 8, 1,
                                                      divide_up(8 * Tiles::usual_items, size));
    parallel_ranges(tiles.size(), grain, [&](Range batch) {
        std::vector<Corner> corners;
        for (std::size_t index = batch.begin; index < batch.end; ++index)
            corners.push_back({(tiles.begin + index) * size, 0});
        auto& last = last_.local();
        const auto take = [&](Corner corner, Tiles::Stored stored) {
            const Range part = part_in_tile(range, corner[0], size);
            unpack_as(tiles_->type, stored, {part.begin - corner[0], part.end - corner[0]},
                      out + (part.begin - range.begin), large);
            if (corner == corners.back()) last = {part.end, stored};
        };
        const auto known = std::exchange(last, std::nullopt);
        const bool goes_on = known && known->first == range.begin && range.begin > corners.front()[0];
        if (goes_on) take(corners.front(), known->second);
        tiles_->load(std::span(corners).subspan(goes_on ? 1 : 0), take);
    });
}

template void NumberList::read(Range, float*, LargeValues);
template void NumberList::read(Range, double*, LargeValues);
template void NumberList::read(Range, std::uint32_t*, LargeValues);
template void NumberList::read(Range, std::int64_t*, LargeValues);

std::array<std::size_t, 2> tile_shape(const Node& array) {
    return tiles_of(*array)->shape;
}

void for_each_tile(const Node& array, Range rows, Range columns, bool along_rows, LargeValues large,
                   const std::function<void(const Tile&)>& visit,
                   const std::function<void(std::size_t)>& end_batch) {
    const auto tiled = tiles_of(*array);
    const std::size_t height = tiled->shape[0];
    const std::size_t width = tiled->shape[1];
    const Range down = tiles_over(rows, height);
    const Range across = tiles_over(columns, width);
    PerThread<Buffer<float>> scratch;
    std::size_t grain = divide_up(8 * Tiles::usual_items, height * width);
    const std::size_t strip = std::max<std::size_t>((along_rows ? across : down).size(), 1);
    if (strip <= 8 * grain) grain = round_up(grain, strip);
    parallel_ranges(down.size() * across.size(), grain, [&](Range batch) {
        std::vector<Corner> corners;
        for (std::size_t index = batch.begin; index < batch.end; ++index) {
            const std::size_t row = down.begin + (along_rows ? index / strip : index % strip);
            const std::size_t column = across.begin + (along_rows ? index % strip : index / strip);
            corners.push_back({row * height, column * width});
        }
        Buffer<float>& values = scratch.local();
        tiled->load(corners, [&](Corner corner, Tiles::Stored stored) {
            const std::size_t stride = stored.stride;
            Tile tile{part_in_tile(rows, corner[0], height), part_in_tile(columns, corner[1], width), stride};
            const std::size_t first = (tile.rows.begin - corner[0]) * stride + tile.columns.begin - corner[1];
            values.resize((tile.rows.size() - 1) * stride + tile.columns.size());
            unpack_as(tiled->type, stored, {first, first + values.size()}, values.data(), large);
            tile.values = values.data();
            visit(tile);
        });
        end_batch(batch.begin / grain);
    });
}

}  // namespace untwin::io
