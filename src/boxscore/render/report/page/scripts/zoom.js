// Zooming and panning, by wheel, mouse and fingers.

import { clamp } from "./dom.js";
import { keptInside, regionAround } from "./scene.js";

const MOST_ZOOM = 200;

/** The region of a picture that one or two frames of the same size show. */
export class Zoom {
  /** @param {Box} whole @param {HTMLElement[]} frames They must be in the page. @param {() => void} draw */
  constructor(whole, frames, draw) {
    this.whole = whole;
    this.draw = draw;
    this.aspect = frames[0].clientWidth / frames[0].clientHeight;
    this.fitted = this.region = regionAround(whole, this.aspect);
    this.isDrawPending = false;
    for (const frame of frames) this.follow(frame);
  }

  /** How many times the size at which the picture fits. */
  get factor() {
    return (this.fitted[2] - this.fitted[0]) / (this.region[2] - this.region[0]);
  }

  /** @param {Box} region */
  moveTo(region) {
    this.region = region;
    this.draw();
  }

  /**
   * Enlarges about a point, and then shifts. Both are given as shares of the frame.
   * @param {number} by
   */
  adjust(by, [x, y] = [0.5, 0.5], [across, down] = [0, 0]) {
    const [left, top, right, bottom] = this.region;
    const shrink = this.factor / clamp(this.factor * by, 1, MOST_ZOOM);
    const [width, height] = [(right - left) * shrink, (bottom - top) * shrink];
    const [newLeft, newTop] = [
      left + x * (right - left) - (x + across) * width,
      top + y * (bottom - top) - (y + down) * height,
    ];
    this.region = keptInside([newLeft, newTop, newLeft + width, newTop + height], this.whole);
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    requestAnimationFrame(() => {
      this.isDrawPending = false;
      this.draw();
    });
  }

  /** @param {HTMLElement} frame */
  follow(frame) {
    /** @type {Map<number, [number, number]>} */
    const pointers = new Map();
    /** @param {MouseEvent} event @returns {[number, number]} */
    const placeOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = frame.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    const grip = () => {
      const [a, b = a] = pointers.values();
      return {
        x: (a[0] + b[0]) / 2,
        y: (a[1] + b[1]) / 2,
        spread: Math.hypot((a[0] - b[0]) * this.aspect, a[1] - b[1]) || 1,
      };
    };
    frame.onwheel = (event) => {
      event.preventDefault();
      // A pinch on a trackpad comes as small turns of the wheel with Ctrl.
      this.adjust(2 ** clamp(-event.deltaY / (event.ctrlKey ? 60 : 300), -1, 1), placeOf(event));
    };
    frame.ondblclick = (event) => this.adjust(2, placeOf(event));
    frame.onpointerdown = (event) => !event.button && pointers.set(event.pointerId, placeOf(event));
    frame.onpointerup = frame.onpointercancel = frame.onpointerleave = (event) => pointers.delete(event.pointerId);
    frame.onpointermove = (event) => {
      if (!pointers.has(event.pointerId)) return;
      frame.setPointerCapture(event.pointerId);
      const before = grip();
      pointers.set(event.pointerId, placeOf(event));
      const after = grip();
      this.adjust(after.spread / before.spread, [before.x, before.y], [after.x - before.x, after.y - before.y]);
    };
  }
}
