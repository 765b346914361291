/*
 * The colours of every output, as 0xRRGGBB. Any two of the named ones stay apart for a reader who
 * lacks red, green or blue cones, and apart from black, white and the yellow of Paraver's arrows.
 */
#pragma once

enum color {
	COLOR_BLANK = 0, /* the viewer's background */
	COLOR_BLUE = 0x498dfa, /* first of all for a program that runs */
	COLOR_ORANGE = 0xff7e0c,
	COLOR_MINT = 0x3aca86,
	COLOR_RED = 0xbe2616,
	COLOR_LAVENDER = 0xa9b9fc,
	COLOR_PLUM = 0x894292,
	COLOR_SAND = 0xffce6e,
	COLOR_PINK = 0xf694c2,
	COLOR_INDIGO = 0x5b3fe2,
	COLOR_GREEN = 0x468b40,
	COLOR_SLATE = 0x38505a, /* only for what sleeps, or is not the program's */
	COLOR_GREY = 0x808080, /* only for what is unknown */
};

/* For values that have an order, such as C-states by depth. It darkens from each to the next. */
#define COLOR_RAMP \
	0xfbe3a0, 0xfbb957, 0xf2884a, 0xe0606a, 0xbf4590, 0x9538a8, 0x6a35b5, 0x45339c, 0x2e2a6e
