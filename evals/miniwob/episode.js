// Served at the end of the benchmark's core.js. The episode starts with the page, from the seed in the host's name, and has no time limit.
// The score board, the click tracker and the START cover are hidden, as they are from the benchmark's own agents.
core.updateDisplay = core.countdownTimer = core.clearTimer = core.canvasDrawClick = () => {};

const showCover = core.startEpisode;
core.startEpisode = () => {
  // The page calls it again when the episode ends.
  core.startEpisode = () => {};
  showCover();
  Math.seedrandom(location.hostname.match(/\d+/)[0]);
  core.startEpisodeReal();
  clearTimeout(core.EP_TIMER);
  for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
};
