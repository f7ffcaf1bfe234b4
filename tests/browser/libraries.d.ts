// What reports/libraries puts before the pages' own scripts.

declare const uPlot: typeof import("uplot");
