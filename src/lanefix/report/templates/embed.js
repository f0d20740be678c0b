// Draws each plot in the element that names it.

const byId = id => document.getElementById(id);

async function embed() {
  const holders = [...document.querySelectorAll("[data-plot]")];
  const roots = Object.fromEntries(holders.map(holder => [holder.dataset.plot, holder]));
  const page = JSON.parse(byId("drawings").textContent);
  await Bokeh.embed.embed_items({page}, [{docid: "page", roots, root_ids: page.roots.map(({id}) => id)}]);
  const [drawings] = Bokeh.documents;
  if (!drawings.is_idle) await new Promise(resolve => drawings.idle.connect(resolve));
  return drawings;
}

const drawings = await embed();
