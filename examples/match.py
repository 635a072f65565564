"""Matches two views of a plane and draws the result: python match.py a.jpg b.jpg matches.jpg"""

import sys

import foveal

first, second, drawing = sys.argv[1:]
orb = foveal.ORB(2000)
matches = foveal.match(orb(first), orb(second), ratio=0.8)
plane = foveal.fit_homography(*matches.points)
matches.draw(inliers=plane.inliers).save(drawing)

print(f"{plane.inliers.sum()} of {len(matches)} matches fit this homography:")
for row in plane.matrix:
    print(*(f"{value:12.6g}" for value in row))
