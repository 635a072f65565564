"""Finds the people in a picture and draws them: python pose.py photo.jpg people.jpg"""

import sys

import foveal

source, drawing = sys.argv[1:]
people = foveal.Pose()(source)
people.draw().save(drawing)

nose = people.skeleton.parts.index("Nose")
for x, y, _ in people[:, nose]:
    print(f"A nose at {x:.1f}, {y:.1f}")
