// What reports/libraries puts before the pages' own scripts.

declare const uPlot: typeof import("uplot");
type UPlotSeries = import("uplot").Series;
type UPlotAxis = import("uplot").Axis;

declare const Idiomorph: {
  morph(
    old: Element,
    fresh: Element,
    options: {
      restoreFocus: boolean;
      callbacks: {
        beforeNodeMorphed(old: Node, fresh: Node): boolean;
        beforeNodeRemoved(node: Node): boolean;
        beforeAttributeUpdated(name: string, element: Element): boolean;
      };
    },
  ): void;
};

// A page's scripts are joined into one, so they need not import each other.

declare const patchPage: typeof import("../../reports/assets/patch.js").patchPage;
