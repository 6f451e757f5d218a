// The parts of the page that are the same for every frame.

function showOverview() {
  document.title = find("#title").textContent = data.inputs.join(", ");
  const [known, unknown, latency] = data.means;
  const headline = data.metrics?.figures.filter(({ name }) => /^(known AP50|unknown recall|R@50 per image.*)$/.test(name)) ?? [];
  const figures = [
    [spelt(data.frameCount), data.frameCount === 1 ? "frame" : "frames", ""],
    [known.toFixed(1), "known objects a frame", "known"],
    [unknown.toFixed(1), "unknown objects a frame", "unknown"],
    [`${latency.toFixed(latency < 20 ? 1 : 0)} ms`, "pipeline time a frame", "latency"],
    ...headline.reverse().map(({ name, share }) => [percent(share), name.split(",")[0], ""]),
  ];
  find("#figures").append(...figures.map(([value, meaning, kind]) =>
    html("div", {}, html("dt", {}, meaning), html("dd", { class: kind }, value))));

  const problems = [...data.problems];
  if (data.problemCount > problems.length) problems.push(`and ${data.problemCount - problems.length} more`);
  if (data.interrupted) problems.push("The run was interrupted.");
  find("#problems ul").append(...problems.map((problem) => html("li", {}, problem)));

  const added = data.frames.length - data.sampleSize;
  find("#sampling").textContent =
    `The viewer holds ${data.frames.length} of ${counted(data.frameCount, "frame")}: ${data.sampleSize} evenly spaced`
    + (added ? `, and ${added} that the gallery${data.metrics ? " and the worst frames lead" : " leads"} to. ` : ". ")
    + "The timelines and figures cover all of them"
    + (data.timeline.span > 1 ? `, with the highest value of every ${data.timeline.span} frames.` : ".");

  const settings = Object.entries(data.settings).map(([name, value]) => `${name}=${value}`);
  find("#footer").textContent = `sgg_perception ${data.release}; device: ${data.device}; default settings`
    + (settings.length ? `, except ${settings.join(", ")}` : "");

  const parts = {
    "#problems": problems.length,
    "#timelines": data.frameCount > 1,
    "#sampling": data.frames.length < data.frameCount,
    "#events": allEvents.length,
    "#world": data.world,
    "#faults, #mistakes, #ranking, #metrics": data.metrics,
  };
  for (const [selector, isWanted] of Object.entries(parts)) {
    for (const element of document.querySelectorAll(selector)) element.hidden = !isWanted;
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.hidden = find(link.hash).hidden;
    link.onclick = (event) => { // The address is for the frame.
      event.preventDefault();
      find(link.hash).scrollIntoView();
    };
  }
}

function showGallery() {
  // An object that the camera returns to is a new node each time, but the world knows it again.
  const gallery = grouped(data.gallery, ({ key }) => worldLinks[key] ?? key)
    .map((cards) => ({ ...cards[0], frames: cards.reduce((sum, { frames }) => sum + frames, 0) }));
  find("#unknowns small").textContent = !gallery.length ? "none seen"
    : `${data.galleryIsCut ? "the most confident " : ""}${gallery.length}, each in its most confident view; choose one to go there`;
  find("#gallery").append(...gallery.map((item) => button(
    {}, () => jump(nearestFrame(item.number), item.key),
    html("img", { src: item.crop, alt: "" }),
    html("b", {}, html("span", { class: "unknown" }, item.name), percent(item.score)),
    html("small", {}, item.frames > 1 ? `in ${counted(item.frames, "frame")}` : `frame ${spelt(item.number + 1)}`),
    item.like ? html("small", {}, `most like ${item.like}`) : "",
  )));
}
