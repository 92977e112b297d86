"""Pictures in the editor: seeing many, looking closely, bringing them in, and painting masks."""
