"""Pictures and exports of heatmaps."""
