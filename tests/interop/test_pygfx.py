"""The example that draws a simulation, offscreen, with pygfx itself."""

from interpreters import run


def test_each_frame_shows_the_present_arrays_and_none_is_downloaded():
    run(
        """
        import logging, runpy
        import pygfx as gfx
        from rendercanvas.offscreen import RenderCanvas

        complaints = []
        logging.getLogger("pygfx").addFilter(complaints.append)
        example = runpy.run_path("examples/attractor_pygfx.py")
        canvas = RenderCanvas(size=(96, 64))
        attractor = example["Attractor"](canvas, particles=301)
        canvas.request_draw(attractor.draw)
        with ext.record() as ledger:
            first, second = np.array(canvas.draw()), np.array(canvas.draw())
        assert ledger.bytes_downloaded == ledger.bytes_uploaded == 0
        assert (first != second).any(axis=-1).sum() > 100

        # The same values, given to pygfx in the ordinary way, make the same picture.
        geometry = attractor.scene.children[-1].geometry
        geometry.positions = gfx.Buffer(ext.gather(attractor.positions))
        geometry.colors = gfx.Buffer(ext.gather(attractor.colors))
        canvas.request_draw(lambda: attractor.renderer.render(attractor.scene, attractor.camera))
        assert np.array_equal(canvas.draw(), second)
        assert [r.getMessage() for r in complaints if r.levelno >= logging.WARNING] == []
        """
    )
