// Without scripts, the browser's own players stay in view.
document.documentElement.classList.add("scripted");

for (const player of document.querySelectorAll(".player")) {
  const [audio, button, wave] = ["audio", "button", ".wave"].map((one) => player.querySelector(one));
  const seconds = Number(wave.getAttribute("aria-valuemax"));
  // Starting another sound interrupts this one's start, which is no error.
  const play = () => audio.play().catch(() => {});
  const playFrom = (time) => {
    const seek = () => (audio.currentTime = Math.max(0, Math.min(time, seconds)));
    // A phone may load nothing before the first play.
    if (audio.readyState) seek();
    else audio.addEventListener("loadedmetadata", seek, { once: true });
    play();
  };
  const draw = () => {
    wave.style.setProperty("--played", audio.ended ? 0 : audio.currentTime / seconds);
    wave.setAttribute("aria-valuenow", audio.currentTime.toFixed(1));
    button.setAttribute("aria-pressed", !audio.paused);
    if (!audio.paused) requestAnimationFrame(draw);
  };

  button.addEventListener("click", () => (audio.paused ? play() : audio.pause()));
  wave.addEventListener("click", (event) => {
    const { left, width } = wave.getBoundingClientRect();
    playFrom((seconds * (event.clientX - left)) / width);
  });
  wave.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) playFrom(audio.currentTime + (step * seconds) / 20);
  });
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    draw();
  });
  audio.addEventListener("pause", draw);
}
