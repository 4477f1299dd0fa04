// One call of each function, with the kinds of argument that only C++ has.
#include <array>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "subject.h"

static volatile long sink;

struct named {
    int id = 1;
};
struct counted {
    virtual ~counted() = default;
    int uses = 2;
};
struct left : virtual named {
    virtual ~left() = default;
    int id = 3;
};

namespace store
{
template <typename Item> struct box : counted, left {
    Item item = 4;
};
} // namespace store

struct owner {
    int handle;
    ~owner()
    {
        sink = handle;
    }
};

struct empty {
};

SUBJECT std::string by_value(std::vector<int> v, owner o, empty, std::string s, int last)
{
    sink = (long)v.size() + o.handle + last;
    return s;
}

SUBJECT void hierarchy(const left &object)
{
    READ_EVERYTHING();
    sink = object.id;
}

SUBJECT void library(const std::map<int, int> &tree, const std::unordered_map<int, int> &table,
                     const std::unique_ptr<named> &unique, const std::shared_ptr<named> &shared,
                     const std::array<int, 2> &fixed, const std::vector<std::string> &words)
{
    sink = (long)(tree.size() + table.size() + words.size()) + unique->id + shared->id + fixed[0];
}

SUBJECT void iterators(std::vector<int>::iterator first, std::vector<int>::iterator last)
{
    sink = last - first;
}

SUBJECT void throwing(int n)
{
    if (n % 2)
        throw owner{n};
}

int main()
{
    std::vector<int> numbers = {5, 6, 7};
    by_value(numbers, {8}, {}, "a string too long to be kept inside", 9);
    hierarchy(store::box<long>());
    library({{1, 1}, {2, 2}}, {{1, 1}}, std::make_unique<named>(), std::make_shared<named>(),
            {10, 20}, {"a", "b", "c", "d"});
    iterators(numbers.begin(), numbers.end() - 1);
    int caught = 0;
    for (int n = 0; n < 10; n++) {
        try {
            throwing(n);
        } catch (const owner &) {
            caught++;
        }
    }
    return caught == 5 ? 0 : 1;
}
