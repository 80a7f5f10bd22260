// A finished page, which holds its game.
showView(JSON.parse(byId("view").textContent));
showStep(0);
fit(0);
