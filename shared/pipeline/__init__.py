"""The main job: from a completed upload to its verdict. `pipeline.py` names the steps in order."""
