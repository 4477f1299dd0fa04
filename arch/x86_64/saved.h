// Where in the lane copied code keeps the registers that it borrows.
#pragma once

#define SAVED_RCX (LANE_SAVED + 0)
#define SAVED_R11 (LANE_SAVED + 8)
#define SAVED_RAX (LANE_SAVED + 16)
#define SAVED_RDX (LANE_SAVED + 24)
#define SAVED_FLAGS (LANE_SAVED + 32)
