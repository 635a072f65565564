"""Look-alikes of other libraries, so that a script switches to foveal by one import."""
