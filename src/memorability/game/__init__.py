"""The music memory game of Tseng et al. (ISMIR 2023), for any set of clips."""
