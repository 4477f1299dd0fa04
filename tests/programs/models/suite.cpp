// Functions whose cost is known. Each does some multiple of a formula in units of two instructions.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "subject.h"

struct config {
    int decoy;
    int depth;
};

struct extent {
    float scale;
    short width;
    long height;
};

class queue
{
  public:
    explicit queue(int backlog) : backlog(backlog)
    {
    }
    void private_field() const;

  private:
    int backlog;
};

struct shape {
    virtual ~shape() = default;
    virtual long size() const
    {
        return 40;
    }
};

struct polygon : shape {
    long corners = pick(1, 100);
    long size() const override
    {
        return 13 * corners;
    }
};

enum class method { constant, linear, quadratic };

int setting;

SUBJECT void queue::private_field() const
{
    work(8L * backlog);
}

SUBJECT void integer(int n)
{
    work(3L * n);
}
SUBJECT void pointee(const long *p)
{
    work(4 * *p);
}
SUBJECT void real(int decoy, double x)
{
    work((long)(500 * x) + (decoy & 1));
}
SUBJECT void field(const config *cfg)
{
    work(7L * cfg->depth);
}
SUBJECT void by_value(extent e)
{
    work(9 * e.height);
}
SUBJECT void global()
{
    work(10L * setting);
}
SUBJECT void vector_size(const std::vector<int> &v)
{
    work(11 * (long)v.size());
}
SUBJECT void derived_field(const shape &s)
{
    work(s.size());
}
SUBJECT void std_string(const std::string &s)
{
    work(14 * (long)s.size());
}
SUBJECT void quadratic(long n)
{
    work(3 * n * n);
}
SUBJECT void noisy_quadratic(long n)
{
    work(3 * n * n + pick(0, 1500));
}
SUBJECT void n_log_n(int n)
{
    work((long)(20 * n * std::log(n)));
}
SUBJECT void product(long a, long b)
{
    work(2 * a * b * b);
}
SUBJECT void threshold(int mode, long n, long b)
{
    work(mode <= 10 ? 125 * n : 3 * b * b);
}
SUBJECT void outliers(long n)
{
    work(25 * n + pick(0, 1) * pick(0, 20000));
}
SUBJECT void unrelated(int n)
{
    work(pick(100, 5000) + (n & 1));
}
SUBJECT void sorting(std::vector<long> &v)
{
    std::sort(v.begin(), v.end());
}

SUBJECT void string_length(const char *s)
{
    work(60 * (long)strlen(s));
}

SUBJECT void array_sum(const int (&a)[4])
{
    work(12L * (a[0] + a[1] + a[2] + a[3]));
}

SUBJECT void enumeration(method how, long n)
{
    work(how == method::constant ? 300 : how == method::linear ? 15 * n : 2 * n * n);
}

SUBJECT void dynamic_type(const shape *s)
{
    work(s->size());
}

SUBJECT void levels(int n)
{
    long draw = pick(0, 9);
    work((draw < 3 ? 500 : draw < 7 ? 1500 : 4500) + (n & 1));
}

static void call_each()
{
    integer(pick(1, 100));
    long value = pick(1, 100);
    pointee(&value);
    real(pick(0, 99), pick(0, 9999) / 1000.0);
    string_length(std::string(pick(0, 200), 'x').c_str());
    config cfg = {(int)pick(0, 1000), (int)pick(1, 100)};
    field(&cfg);
    queue(pick(1, 100)).private_field();
    by_value({pick(1, 9) / 4.0F, (short)pick(1, 100), pick(1, 100)});
    setting = pick(1, 100);
    global();
    vector_size(std::vector<int>(pick(0, 100), pick(1, 9)));
    int array[] = {(int)pick(0, 30), (int)pick(0, 30), (int)pick(0, 30), (int)pick(0, 30)};
    array_sum(array);
    polygon many;
    shape plain;
    derived_field(many);
    dynamic_type(pick(0, 1) ? &many : &plain);
    std_string(std::string(pick(0, 100), 'x'));
    quadratic(pick(1, 60));
    noisy_quadratic(pick(1, 80));
    n_log_n(pick(2, 200));
    product(pick(1, 12), pick(1, 20));
    threshold(pick(0, 20), pick(1, 50), pick(1, 50));
    enumeration((method)pick(0, 2), pick(1, 60));
    levels(pick(0, 99));
    outliers(pick(1, 100));
    unrelated(pick(0, 99));
    std::vector<long> items(1L << pick(4, 9));
    items.resize(items.size() + pick(0, items.size()));
    std::generate(items.begin(), items.end(), [] { return pick(0, 1000000); });
    sorting(items);
}

int main()
{
    for (int round = 0; round < 300; round++)
        call_each();
}
