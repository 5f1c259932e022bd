"""What every layer needs: files, receipts, downloads, workers, table formats and plot style."""
