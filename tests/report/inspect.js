// Run by test_browser.py on a page whose frames each hold a report.

function inspect(frame) {
  const page = frame.contentDocument, width = page.documentElement.clientWidth;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const told = (element) => `${element.tagName}: ${element.textContent.trim().slice(0, 60)}`;

  if ("print" in frame.dataset) {
    for (const { media } of page.styleSheets[0].cssRules) {
      if (media) media.mediaText = media.mediaText.replace("screen", "speech").replace("print", "all");
    }
  } else {
    all("details").forEach((details) => (details.open = true));
  }
  const shown = all("body *").filter((element) => !element.closest("svg > *") && box(element).width);
  const overflowing = shown.filter(
    (element) => box(element).right > width + 1 || (element.clientWidth && element.scrollWidth > element.clientWidth + 1),
  );

  const plots = {}, covered = [];
  for (const svg of all("figure svg")) {
    const texts = all("text", svg), edge = box(svg);
    const points = all("circle, rect, polygon", svg).filter((each) => each.style.fill !== "none");
    // Below the axis is the legend.
    const axis = texts.find((text) => text.textContent.startsWith("Tokens per problem"));
    if (axis) {
      const above = (each) => box(each).bottom < box(axis).top;
      plots[svg.closest("figure").querySelector("a[href$=csv]").getAttribute("href")] = {
        scale: edge.width / svg.viewBox.baseVal.width,
        points: points.filter(above).length,
        texts: texts.filter(above).map((text) => text.textContent),
      };
    }
    for (const text of texts) {
      // Its box has room for accents and descenders, which may touch.
      const { left, right, top, bottom, height } = box(text);
      const ink = { left, right, top: top + height / 6, bottom: bottom - height / 6 };
      const outside = left < edge.left - 1 || right > edge.right + 1 || ink.top < edge.top || ink.bottom > edge.bottom;
      if (outside || [...texts, ...points].some((other) => other !== text && overlap(ink, box(other)))) {
        covered.push(`${svg.ariaLabel}: ${text.textContent}`);
      }
    }
  }
  const links = all("a").map((link) => link.getAttribute("href"));
  return {
    overflowing: overflowing.map(told),
    plots,
    covered,
    deadAnchors: links.filter((link) => link[0] === "#" && !page.getElementById(link.slice(1))),
    files: links.filter((link) => link[0] !== "#"),
    loaded: frame.contentWindow.performance.getEntriesByType("resource").map((entry) => entry.name),
    text: page.body.innerText,
    verdicts: all("#claims .verdict, #numbers .verdict").filter((each) => box(each).width).map((each) => each.innerText),
  };
}

addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent = JSON.stringify(Object.fromEntries(frames.map((frame) => [frame.name, inspect(frame)])));
});
