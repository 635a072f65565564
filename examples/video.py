"""Follows the people in a video, and prints JSON for each frame: python video.py clip.mp4"""

import sys

import foveal

for people in foveal.Pose(skeleton="coco17").track(sys.argv[1]):
    print(people.to_json())
