// Marches rays through a scene of shapes, by virtual calls and the standard containers.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Point {
    double x, y, z;
};

struct Shape {
    virtual ~Shape() = default;
    virtual double distance(Point point) const = 0;
};
using Owned = std::unique_ptr<Shape>;

struct Ball : Shape {
    double distance(Point point) const override
    {
        return std::sqrt(point.x * point.x + point.y * point.y + point.z * point.z) - 0.4;
    }
};

struct Cube : Shape {
    double distance(Point point) const override
    {
        return std::max({std::abs(point.x), std::abs(point.y), std::abs(point.z)}) - 0.3;
    }
};

struct Moved : Shape {
    Owned shape;
    Point by;
    Moved(Owned shape, Point by) : shape(std::move(shape)), by(by)
    {
    }
    double distance(Point point) const override
    {
        return shape->distance({point.x - by.x, point.y - by.y, point.z - by.z});
    }
};

struct Group : Shape {
    std::vector<Owned> members;
    double distance(Point point) const override
    {
        double nearest = 9;
        for (const Owned &member : members)
            nearest = std::min(nearest, member->distance(point));
        return nearest;
    }
};

int main()
{
    Group scene;
    for (int index = 0; index < 12; index++) {
        Owned shape = index % 3 ? Owned(new Ball) : Owned(new Cube);
        Point place = {2 * std::sin(index), 2 * std::cos(index * 2), 4 + index * 0.2};
        scene.members.push_back(std::make_unique<Moved>(std::move(shape), place));
    }
    std::map<std::string, int> depths;
    for (double y = -0.6; y < 0.6; y += 0.001) {
        for (double x = -0.6; x < 0.6; x += 0.001) {
            double z = 0, step = 1;
            while (step > 0.001 && z < 9)
                z += step = 0.7 * scene.distance({x * z, y * z, z});
            depths[std::to_string(int(z * 10))]++;
        }
    }
    for (const auto &[depth, pixels] : depths)
        std::printf("%s %d\n", depth.c_str(), pixels);
}
