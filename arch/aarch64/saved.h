// Where in the lane copied code keeps the registers that it borrows.
#pragma once

#define SAVED_X16_X17 (LANE_SAVED + 0)
#define SAVED_X14_X15 (LANE_SAVED + 16)
#define SAVED_X12_X13 (LANE_SAVED + 32)
#define SAVED_SPARE (LANE_SAVED + 48)
