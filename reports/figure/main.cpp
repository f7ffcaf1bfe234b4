// ablate-figure pdf|svg|png FONT: draws the Figure on its standard input.
// Loading its libraries would slow every command of `ablate`.

#include <iostream>

#include "common/errors.h"
#include "reports/figure/drawing.h"

int main(int count, char** arguments) {
  using namespace ablate::reports::drawn;
  using ablate::reports::Figure;
  if (count != 3) {
    std::cerr << "ablate-figure is started by `ablate report`\n";
    return 2;
  }
  try {
    const std::string_view format = arguments[1];
    const Font font(arguments[2]);
    const Drawing drawing =
        lay_out(ablate::Json::parse(std::cin).get<Figure>(), font);
    const auto write = format == "pdf"   ? to_pdf
                       : format == "svg" ? to_svg
                                         : to_png;
    return (std::cout << write(drawing, font)).flush() ? 0 : 1;
  } catch (const ablate::InputError& error) {
    std::cerr << error.what();
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what();
    return 1;
  }
}
